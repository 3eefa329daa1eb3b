# Code generated from the table of commands by make docs. DO NOT EDIT.
"""A function and a method for each command. With output=PATH, any of them runs at once and writes its rows there."""

from __future__ import annotations

import os
from typing import Literal, TypedDict, Unpack

from ._signatures import Columns, Pairs, Path, Targets, Texts, Value, Values, shows_flags
from ._sources import ArrowStream, Source

__all__ = [
    "convert",
    "derive",
    "distinct",
    "explode",
    "filter",
    "flatten",
    "gen",
    "group",
    "head",
    "join",
    "pivot",
    "read",
    "schema",
    "select",
    "separate",
    "sort",
    "split",
    "unique",
    "unpivot",
]


class RunFlags(TypedDict, total=False):
    r"""
    threads: the number of threads (default: one for each core)
    memory_limit: the most memory to use, such as 512MB (default: half of what there is)
    temp_dir: where to keep what does not fit in memory (default: the system's)
    instance_role: for S3: take keys from the machine's instance metadata service
    quiet: show no notes and no progress
    """

    threads: int
    memory_limit: str | int
    temp_dir: Path
    instance_role: bool
    quiet: bool


class InputFlags(RunFlags, total=False):
    r"""
    select: read only these columns
    union: let inputs lack columns, which are then null
    source_col: add a column with the path of each row's file
    schema: use the types and dialect saved by swivel schema -o
    json_path: for JSON: the keys that lead to the array of rows, such as data.items
    sheet: for xlsx: the sheet to read (default: the first with data)
    range: for xlsx: the cells to read, such as B4:H90
    delimiter: the delimiter; also ::, \x01 or whitespace (default: comma, semicolon, tab or bar, whichever fits)
    quote: the quote, or none (default: ")
    escape: the character, usually \, that makes a quote or delimiter after it plain text
    encoding: the encoding of text that is not UTF-8, such as windows-1252
    skip: the number of lines above the header (default: titles are found)
    header: the first row is the header, even if it looks like data
    header_rows: the header has this many rows; join their names with _
    no_header: there is no header; name the columns c1, c2, ...
    names: there is no header; give the columns these names
    comment: skip lines that start with this character, or none (default: clear # comments)
    footer: drop this many last rows; 0 keeps a row that looks like a total
    null: a word that means null
    type: the type that a column's values must fit
    all_text: make every column text
    decimals: make numbers with fractions decimals, and not floats
    decimal_mark: the decimal mark: . or ,
    date_format: dmy, mdy, or a format such as %d.%m.%Y
    empty_rows: keep or skip rows of bare separators
    pad_rows: fill rows that have too few fields with nulls
    bad_rows: set rows with too few or too many fields, or broken lines of JSON, aside in this file
    """

    select: Columns
    union: bool
    source_col: str
    schema: Path
    json_path: Path
    sheet: str
    range: str
    delimiter: str
    quote: str
    escape: str
    encoding: str
    skip: int
    header: bool
    header_rows: int
    no_header: bool
    names: Texts
    comment: str
    footer: int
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
    r"""
    format: csv, tsv, parquet, arrow, jsonl, json or xlsx, whatever the extension; text may end in .gz or .zst
    partition_by: make the output a folder, with a Hive folder for each value of these columns
    if_exists: if that folder holds a table: append files to it, or replace the partitions that are written
        (default: error)
    compression: for Parquet: snappy (default), zstd, gzip, lz4 or none
    row_group_size: for Parquet: the rows in each row group (default: as many as suit the columns)
    out_delimiter: the delimiter to write (default: comma)
    write_header: write the header, or with False do not (default: if the input has one)
    excel: write CSV for spreadsheets: a byte-order mark, CRLF, and formulas made text
    """

    format: str
    partition_by: Columns
    if_exists: Literal["error", "append", "replace"]
    compression: Literal["snappy", "zstd", "gzip", "lz4", "none"]
    row_group_size: int
    out_delimiter: str
    write_header: bool
    excel: bool


class Flags(FormatFlags, total=False):
    r"""
    output: write to a .csv, .tsv, .parquet, .arrow, .jsonl, .json or .xlsx file; text may end in .gz or .zst
    """

    output: Path


@shows_flags
def convert(
    source: Source,
    output: Path | None = None,
    **flags: Unpack[FormatFlags],
) -> Result:
    r"""
    Write a table in another format.

    The type of each CSV column comes from all of its values, and no value changes:
    00501 stays text, and a number with more digits than a float keeps is a decimal.

    output: write to a .csv, .tsv, .parquet, .arrow, .jsonl, .json or .xlsx file; text may end in .gz or .zst
    """
    return call("convert", locals())


@shows_flags
def gen(
    table: Texts,
    rows: int | None = None,
    seed: int | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Make a table of test data.

    These are the tables of the benchmark. The same seed gives the same rows.

    table: the table: visits, sales, wide, trips
    rows: the number of rows (default: 1000)
    seed: the seed of the random values (default: 1)
    """
    return call("gen", locals())


@shows_flags
def schema(
    source: Source,
    output: Path | None = None,
    **flags: Unpack[InputFlags],
) -> Result:
    r"""
    Show the type of each column, and why.

    For CSV it also shows the dialect, and the value and line that decided each type.
    output= saves the schema as JSON; schema= then holds other files to it.

    output: save the schema as JSON
    """
    return call("schema", locals())


@shows_flags
def explode(
    source: Source,
    columns: Columns,
    *,
    sep: str | None = None,
    regex: bool = False,
    trim: bool = False,
    drop_empty: bool = False,
    pad: bool = False,
    position: str | None = None,
    as_: Texts | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Make a row of each item of a list.

    With sep= it splits text; without, it takes lists and maps. Items stay in input
    order, in the column's own place. A null or an empty list keeps its row, with a null.

    columns: the columns to explode; several explode in step
    sep: what separates the items of text
    regex: take sep= as a regular expression
    trim: remove the spaces around each item
    drop_empty: drop empty items, and the rows of nulls and empty lists
    pad: fill with nulls where the lists of one row differ in length
    position: add a column that numbers the items of each row from 1
    as_: rename the exploded columns
    """
    return call("explode", locals())


@shows_flags
def flatten(
    source: Source,
    columns: Columns | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Turn structs into columns.

    Each field, at any depth, becomes a column such as actor.login, in the struct's place.
    Any COLS may name such a field with no flatten, and only that field is read from Parquet.

    columns: the structs to flatten (default: all)
    """
    return call("flatten", locals())


@shows_flags
def pivot(
    source: Source,
    on: Columns,
    *,
    by: Columns | None = None,
    agg: Pairs | None = None,
    values: Columns | None = None,
    in_: Values | None = None,
    column_order: Literal["sorted", "first-seen"] | None = None,
    fill: Value | None = None,
    name: str | None = None,
    max_columns: int | None = None,
    totals: bool = False,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Turn the values of a column into columns.

    Rows come in first-seen order. New columns are sorted by value, with null last.
    A cell without data is null, or 0 for a count.

    EXPR is [NAME=]FUNC(X), where X is one or more columns, or an expression as in
    derive. FUNC is sum, count, distinct, mean, min, max, first, last, median,
    quantile(X,0.9), stddev, var, corr(X,Y), list or join(X,';'); count() counts rows.
    All but list pass over nulls. avg, std and count_distinct are other names for mean,
    stddev and distinct. Sums of integers and decimals, and of numbers from CSV, are exact.

    on: the columns whose values become columns
    by: the keys of the rows (default: every column not otherwise used)
    agg: what fills the cells
    values: fill each cell with its only value of these columns
    in_: make these columns, in this order, and no others
    column_order: sorted (default) or first-seen
    fill: the value of cells that had no row
    name: the names of the columns (default: {on}, or {on}_{agg} for several aggregates)
    max_columns: refuse to make more columns (default: 10000)
    totals: add a column and a row of totals
    """
    return call("pivot", locals())


@shows_flags
def separate(
    source: Source,
    columns: Columns,
    *,
    sep: str | None = None,
    into: Texts | None = None,
    pattern: str | None = None,
    pad: bool = False,
    rest: bool = False,
    trim: bool = False,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Cut text into columns.

    The parts take the column's place, and get their types as CSV columns do. An empty
    part is null. A pattern may match anywhere in the text, unless it has ^ and $.

    columns: the column to cut
    sep: what separates the parts
    into: the names of the parts, or of the pattern's groups
    pattern: make a column of each named group
    pad: give nulls where there are too few parts, or no match
    rest: leave the rest in the last column where there are too many parts
    trim: remove the spaces around each part
    """
    return call("separate", locals())


@shows_flags
def split(
    source: Source,
    key: Columns,
    to: Targets,
    *,
    on_conflict: Literal["error", "first", "last", "all"] | None = None,
    **flags: Unpack[Flags],
) -> None:
    r"""
    Make several tables of one, by key.

    Each output has the key and its own columns, with one row for each key, in
    first-seen order. Two different rows for one key are an error.

    key: the key that every output gets
    to: an output and its columns
    on_conflict: of different rows for one key, keep the first, the last or all (default: error)
    """
    call("split", locals())


@shows_flags
def unpivot(
    source: Source,
    columns: Columns | None = None,
    *,
    keep: Columns | None = None,
    in_: Pairs | None = None,
    name_col: str | None = None,
    no_name_col: bool = False,
    value_col: str | None = None,
    drop_nulls: bool = False,
    as_text: bool = False,
    pattern: str | None = None,
    position: str | None = None,
    row_number: str | None = None,
    by_column: bool = False,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Turn columns into rows.

    Each row gives a row for each chosen column: the kept columns, then the column's
    name and its value. The values get the narrowest type that holds them all exactly.

    columns: the columns to turn into rows (default: all that are not kept)
    keep: the columns to keep (default: all the others)
    in_: in place of columns=: columns that become one row, and its label
    name_col: the column of names (default: name)
    no_name_col: leave the column of names out
    value_col: the column of values (default: value), or one for each column of an in_=
    drop_nulls: drop the rows whose value is null
    as_text: make the values text, for columns with no type in common
    pattern: take names apart: each named group is a column, and the group value names the columns of values
    position: add a column that numbers the rows made of one row from 1
    row_number: add a column with the number of the input row, from 1
    by_column: give all the rows of one column before the next, as Polars and pandas do
    """
    return call("unpivot", locals())


@shows_flags
def distinct(
    source: Source,
    columns: Columns,
    *,
    by: Columns | None = None,
    as_: str | None = None,
    approx: bool = False,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Count the different values for each key.

    The count is exact, and leaves out nulls and tuples that hold one. Keys come in
    first-seen order.

    columns: the values to count; several columns make tuples
    by: the keys (default: none, which gives one row)
    as_: the name of the counts (default: distinct_COL)
    approx: estimate with a HyperLogLog sketch, with a standard error of 0.8%
    """
    return call("distinct", locals())


@shows_flags
def group(
    source: Source,
    by: Columns | None = None,
    *,
    agg: Pairs | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Aggregate the rows of each key.

    Keys come in first-seen order, and a null key is a group.

    EXPR is [NAME=]FUNC(X), where X is one or more columns, or an expression as in
    derive. FUNC is sum, count, distinct, mean, min, max, first, last, median,
    quantile(X,0.9), stddev, var, corr(X,Y), list or join(X,';'); count() counts rows.
    All but list pass over nulls. avg, std and count_distinct are other names for mean,
    stddev and distinct. Sums of integers and decimals, and of numbers from CSV, are exact.

    by: the keys (default: none, which gives one row)
    agg: what to work out for each key
    """
    return call("group", locals())


@shows_flags
def derive(
    source: Source,
    expr: Pairs,
    *,
    by: Columns | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Add or replace columns by expressions.

    A new column goes at the end, and one of the same name is replaced in its place.
    A later expression may use an earlier one.

    These look at other rows of the same by= group, in input order, and rows keep
    their order: row_number(), lag(x[,n]), lead(x[,n]), fill_down(x), cumsum(x),
    rolling_sum(x,n), rolling_mean(x,n), and any aggregate of group, such as sum(x).

    EXPR is the scalar part of SQL, with DuckDB's names: 'text' goes in single quotes,
    and a "Name With Spaces" in double quotes. docs/expressions.md lists the functions.

    expr: a column to compute
    by: the groups within which a function looks at other rows (default: the whole table)
    """
    return call("derive", locals())


@shows_flags
def filter(
    source: Source,
    where: Texts,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Keep the rows that meet conditions.

    A row is kept if every condition is true, and so not null. The plain form COL OP
    VALUE needs no quotes, as in city = New York, if VALUE mentions no column and calls
    no function. OP is =, !=, <, <=, >, >=, [not] in (before a list with commas), ~ or !~
    (before a regular expression), is null or is not null.

    EXPR is the scalar part of SQL, with DuckDB's names: 'text' goes in single quotes,
    and a "Name With Spaces" in double quotes. docs/expressions.md lists the functions.

    where: an expression, or COL OP VALUE
    """
    return call("filter", locals())


@shows_flags
def head(
    source: Source,
    rows: int | None = None,
    *,
    by: Columns | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Keep the first rows.

    Reading stops there, as if the input ended, unless an earlier step has an output.
    With by= it keeps the first N rows of each key, in input order, and reads everything.

    rows: the number of rows to keep (default: 10)
    by: keep that many rows of each key
    """
    return call("head", locals())


@shows_flags
def join(
    source: Source,
    with_: Source,
    on: Pairs,
    *,
    columns: Columns | None = None,
    how: Literal["left", "inner", "full", "semi", "anti"] | None = None,
    many: bool = False,
    prefix: str | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Add the columns of another table, by key.

    The input is the left side, and with_= the right, which is best the smaller one.
    Rows keep the left order, and null keys match nothing. Two keys from CSV match as
    written, and others by value. Input flags on this step apply to with_=.

    with_: the right side
    on: the keys; one that has two names is LEFT=RIGHT
    columns: the right columns to add (default: all but the keys)
    how: left keeps every row (default), inner those with a match, and full adds the right rows with none; semi
        keeps the rows with a match and anti the others, and they add no columns
    many: give a row for each match, where a second one would be an error
    prefix: put this before the name of every added column
    """
    return call("join", locals())


@shows_flags
def select(
    source: Source,
    columns: Columns | None = None,
    *,
    drop: Columns | None = None,
    rename: Pairs | None = None,
    cast: Pairs | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Choose, order, rename and cast columns.

    A cast is exact: a value that it would change is an error. The types are text, bool,
    int8 to int64, uint8 to uint64, float32, float64, decimal(P,S), date, time,
    timestamp[us], timestamp[us,ZONE], duration[us] and binary.

    columns: the columns to keep, in this order (default: all)
    drop: the columns to leave out
    rename: give a column another name
    cast: give a column another type
    """
    return call("select", locals())


@shows_flags
def sort(
    source: Source,
    by: Columns | None = None,
    *,
    desc: Columns | None = None,
    natural: bool = False,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Put the rows in order.

    Rows that tie keep their order, and nulls come last. Numbers, money, dates and times
    go by value, ordered categories in their order, and other text by its bytes. Before
    head, only the rows that it needs are kept.

    by: the keys; later ones break ties (default: those of desc=)
    desc: the keys that go from the greatest to the least
    natural: take digits in text as numbers: wk2 before wk10
    """
    return call("sort", locals())


@shows_flags
def unique(
    source: Source,
    by: Columns | None = None,
    *,
    keep: Literal["first", "last"] | None = None,
    **flags: Unpack[Flags],
) -> Result:
    r"""
    Keep one row for each key.

    Rows keep their order, and null is a key like any other. CSV cells compare as written,
    unless type= gives their column a type.

    by: the keys (default: all columns)
    keep: which row of a key stays (default: first)
    """
    return call("unique", locals())


@shows_flags
def read(source: Source, **flags: Unpack[InputFlags]) -> Result:
    """Start a chain of steps on files, or on a table in memory. Nothing is read until the result is."""
    return call("convert", locals())


class Steps:
    """The methods of a result. Each is the function of its name, with the result as its source."""

    convert = convert
    explode = explode
    flatten = flatten
    pivot = pivot
    separate = separate
    split = split
    unpivot = unpivot
    distinct = distinct
    group = group
    derive = derive
    filter = filter
    head = head
    join = join
    select = select
    sort = sort
    unique = unique

    @shows_flags
    def write(self: ArrowStream, path: Path, **flags: Unpack[FormatFlags]) -> None:
        """Run the steps, and write the rows to path, in the format that its extension names."""
        convert(self, os.fspath(path), **flags)


from ._result import Result, call  # noqa: E402  # Result extends Steps.
