"""A function for each command. With output=PATH, any of them runs at once and writes its rows there."""

from collections.abc import Mapping
from typing import Literal, TypeVar, Unpack

from ._flags import (
    Columns,
    DistinctFlags,
    ExplodeFlags,
    Flags,
    FormatFlags,
    GroupFlags,
    InputFlags,
    Pairs,
    Path,
    PivotFlags,
    Texts,
    UnpivotFlags,
)
from ._result import Result, Source, Target, then

_AnyPath = TypeVar("_AnyPath", bound=Path)


class _Explode(ExplodeFlags, Flags):
    pass


class _Unpivot(UnpivotFlags, Flags, total=False):
    row_number: str


class _Pivot(PivotFlags, Flags, total=False):
    column_order: Literal["sorted", "first-seen"]
    totals: bool


class _Group(GroupFlags, Flags):
    pass


class _Distinct(DistinctFlags, Flags):
    pass


class _Select(Flags, total=False):
    drop: Columns
    rename: Pairs
    cast: Pairs


class _Split(FormatFlags, total=False):
    on_conflict: Literal["error", "first", "last", "all"]


def convert(source: Source, output: Path | None = None, **flags: Unpack[FormatFlags]) -> Result:
    """Writes source to output, whole or not at all, in the format of its extension. With no output it only reads."""
    return then(source, "convert", {"output": output, **flags})


def explode(source: Source, columns: Columns, **flags: Unpack[_Explode]) -> Result:
    """Makes a row of each item of a list, a map, or text with the separator sep."""
    return then(source, "explode", {"columns": columns, **flags})


def unpivot(source: Source, columns: Columns | None = None, **flags: Unpack[_Unpivot]) -> Result:
    """Turns columns, or all but those of keep, into rows of a name and a value."""
    return then(source, "unpivot", {"columns": columns, **flags})


def pivot(source: Source, on: Columns, **flags: Unpack[_Pivot]) -> Result:
    """Makes a column of each value of on, and a row of each key of by, filled by agg or values."""
    return then(source, "pivot", {"on": on, **flags})


def group(source: Source, by: Columns | None = None, **flags: Unpack[_Group]) -> Result:
    """Works out agg, such as "sum(sales)" or {"total": "sum(sales)"}, for each key."""
    return then(source, "group", {"by": by, **flags})


def distinct(source: Source, columns: Columns, **flags: Unpack[_Distinct]) -> Result:
    """Counts the different values of columns for each key of by."""
    return then(source, "distinct", {"columns": columns, **flags})


def select(source: Source, columns: Columns | None = None, **flags: Unpack[_Select]) -> Result:
    """Chooses, orders, renames and casts columns."""
    return then(source, "select", {"columns": columns, **flags})


def filter(source: Source, where: Texts, **flags: Unpack[Flags]) -> Result:
    """Keeps the rows that meet every condition, such as "sales > 100"."""
    return then(source, "filter", {"where": where, **flags})


def head(source: Source, rows: int | None = None, **flags: Unpack[Flags]) -> Result:
    """Keeps the first rows, 10 by default, and reads no further."""
    return then(source, "head", {"rows": rows, **flags})


def split(source: Source, key: Columns, to: Mapping[_AnyPath, Columns], **flags: Unpack[_Split]) -> None:
    """Writes to each path of to its columns, with one row for each key."""
    targets = [Target(path=path, columns=columns) for path, columns in to.items()]
    then(source, "split", {"key": key, "to": targets, **flags})


def schema(source: Source, output: Path | None = None, **flags: Unpack[InputFlags]) -> Result:
    """Gives a table of each column's type, nulls and reason. Output saves the schema, for the keyword schema."""
    return then(source, "schema", {"output": output, **flags})


def gen(table: str, rows: int | None = None, seed: int | None = None, **flags: Unpack[Flags]) -> Result:
    """Makes test data: the table visits, sales, wide or trips."""
    return then(None, "gen", {"table": table, "rows": rows, "seed": seed, **flags})
