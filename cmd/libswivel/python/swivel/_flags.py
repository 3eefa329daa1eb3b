"""The types of the keywords. The library checks their values."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Columns: TypeAlias = str | int | Sequence[str | int]
"""A list with commas, as on the command line, or its items: names, positions from 1, ranges a:b and /regexps/."""
Texts: TypeAlias = str | Sequence[str]
"""The value of a flag that may repeat."""
Pairs: TypeAlias = Texts | Mapping[str, str]
"""Texts of the form A=B, or a mapping of each A to its B."""
Value: TypeAlias = str | int | float | bool


class RunFlags(TypedDict, total=False):
    threads: int
    memory_limit: str | int
    temp_dir: Path
    quiet: bool


class InputFlags(RunFlags, total=False):
    select: Columns
    union: bool
    source_col: str
    schema: Path
    delimiter: str
    quote: str
    escape: str
    encoding: str
    skip: int
    no_header: bool
    names: Texts
    null: Pairs
    type: Pairs
    all_text: bool
    decimals: bool
    decimal_mark: str
    date_format: Pairs
    empty_rows: Literal["keep", "skip"]
    pad_rows: bool
    bad_rows: Path


class FormatFlags(InputFlags, total=False):
    format: str
    partition_by: Columns
    compression: Literal["snappy", "zstd", "gzip", "lz4", "none"]
    out_delimiter: str
    write_header: bool
    excel: bool


class Flags(FormatFlags, total=False):
    output: Path


# The flags of single commands, which swivel.spark takes too.


class ExplodeFlags(TypedDict, total=False):
    sep: str
    regex: bool
    trim: bool
    drop_empty: bool
    pad: bool
    position: str
    as_: Texts


class UnpivotFlags(TypedDict, total=False):
    keep: Columns
    name_col: str
    no_name_col: bool
    value_col: str
    drop_nulls: bool
    as_text: bool
    pattern: str
    position: str


class PivotFlags(TypedDict, total=False):
    by: Columns
    agg: Pairs
    values: Columns
    in_: str | Sequence[Value] | Mapping[str, str] | Mapping[int, str]
    fill: Value
    name: str
    max_columns: int


class GroupFlags(TypedDict, total=False):
    agg: Pairs


class DistinctFlags(TypedDict, total=False):
    by: Columns
    as_: str
    approx: bool
