"""Runs swivel's kernels on the partitions of a Spark DataFrame, through mapInArrow.

Spark does the scheduling, shuffling and retrying. Every executor needs this package and pyarrow.

Spark wants a result's schema before it runs, so the kernel is first run on the driver, on no rows. That also
resolves the columns and checks the options, with no logic of the kernels repeated here.

Order: the steps without keys keep that of each partition. Pivot, group and distinct give rows in no order, and
first, last, list and join see the rows of a key in no order.
"""

import re
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import pyarrow as pa
from pyspark.sql import DataFrame

from .. import _commands
from .._library import DataError, UsageError
from .._result import Result, Source, then
from .._signatures import Columns, Pairs, Texts
from ._files import convert
from ._job import Job, widen
from ._reduce import reduce_aggregates
from ._sample import Cells, guess_cells

__all__ = [
    "convert",
    "derive",
    "distinct",
    "explode",
    "filter",
    "flatten",
    "group",
    "pivot",
    "select",
    "separate",
    "unpivot",
]

# The limit of any table's columns. The kernel's own, lower one then gives the message.
_MOST_VALUES = 100_000

_Flags = ParamSpec("_Flags")


def _like(
    _function: Callable[Concatenate[Source, _Flags], Result],
) -> Callable[[Callable[..., DataFrame]], Callable[Concatenate[DataFrame, _Flags], DataFrame]]:
    """Gives a function here the keywords of its namesake, for type checkers and editors."""
    return lambda function: function


@_like(_commands.explode)
def explode(frame: DataFrame, columns: Columns, **flags: Any) -> DataFrame:
    """Is swivel.explode on each partition."""
    return Job(frame, "explode", {"columns": columns, **flags}).stream()


@_like(_commands.unpivot)
def unpivot(frame: DataFrame, columns: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.unpivot on each partition."""
    return Job(frame, "unpivot", {"columns": columns, **flags}).stream()


@_like(_commands.separate)
def separate(frame: DataFrame, columns: Columns, **flags: Any) -> DataFrame:
    """Is swivel.separate on each partition. The parts are text."""
    return Job(frame, "separate", {"columns": columns, **flags}).stream()


@_like(_commands.flatten)
def flatten(frame: DataFrame, columns: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.flatten on each partition."""
    return Job(frame, "flatten", {"columns": columns, **flags}).stream()


@_like(_commands.select)
def select(frame: DataFrame, columns: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.select on each partition."""
    return Job(frame, "select", {"columns": columns, **flags}).stream()


@_like(_commands.filter)
def filter(frame: DataFrame, where: Texts, **flags: Any) -> DataFrame:
    """Is swivel.filter on each partition."""
    return Job(frame, "filter", {"where": where, **flags}).stream()


@_like(_commands.derive)
def derive(frame: DataFrame, expr: Pairs, **flags: Any) -> DataFrame:
    """Is swivel.derive on each partition, for expressions that look at no other row."""
    job = Job(frame, "derive", {"expr": expr, **flags})
    if re.search(r"^\d+\. window\b", job.report("explain")["plan"][0].as_py(), re.MULTILINE):
        raise UsageError("a task has only some of the rows, so it cannot look at others; use Spark's Window")
    return job.stream()


@_like(_commands.group)
def group(frame: DataFrame, by: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.group around a shuffle by key. With no key, one task finishes."""
    job = Job(frame, "group", {"by": by, **flags})
    keys = job.resolve(by)
    split = None if guess_cells(job, keys, []) is Cells.MANY else reduce_aggregates(job, keys, [])
    return job.shuffle(split or job.unreduced(keys))


@_like(_commands.distinct)
def distinct(frame: DataFrame, columns: Columns, **flags: Any) -> DataFrame:
    """Is swivel.distinct around a shuffle by key. With no key, one task finishes."""
    job = Job(frame, "distinct", {"columns": columns, **flags})
    keys = job.resolve(flags.get("by"))
    split, counted = job.unreduced(keys), [name for name in job.read if name not in keys]
    if guess_cells(job, keys, counted) is not Cells.MANY and job.has_columns(job.read):
        split = split._replace(rows=split.rows.distinct())
    return job.shuffle(split)


@_like(_commands.pivot)
def pivot(frame: DataFrame, on: Columns, **flags: Any) -> DataFrame:
    """Is swivel.pivot around a shuffle by key. Unless in_ declares the columns, a Spark job finds them now."""
    job = Job(frame, "pivot", {"on": on, **flags})
    # With no rows and no declared columns, the keys are all that a pivot has.
    keys, on_names = job.try_on(in_=None).names, job.resolve(on)
    for name in on_names:
        job.drop_sign_of_zero(name)
    cells = guess_cells(job, keys, on_names)
    split = None if cells is Cells.MANY else reduce_aggregates(job, keys, on_names)
    if not flags.get("in_"):
        # If the driver can take the cells, the job that finds the columns is the only one.
        if split and cells is Cells.FEW and len(rows := _collect(split.rows)) <= _MOST_VALUES:
            _declare_columns(job, rows.select(range(len(keys), len(keys + on_names))).rename_columns(on_names))
            return job.finish_here(split, rows)
        _declare_columns(job, _collect(job.frame.select(*job.columns(on_names)).distinct()).rename_columns(on_names))
    return job.shuffle(split or job.unreduced(keys))


def _collect(rows: DataFrame) -> pa.Table:
    return rows.limit(_MOST_VALUES + 1).toArrow()


def _declare_columns(job: Job, values: pa.Table) -> None:
    """Gives a pivot the columns that the values of on call for, as every task must make the same."""
    on, sample = values.column_names, widen(values, job.schema)
    job.result = job.try_on(sample)
    counting = {"on": on, "by": [], "agg": "count()", "max_columns": _MOST_VALUES, "quiet": True}
    headings = pa.schema(then(sample, "pivot", counting)).names
    # Tasks name their columns by position, so that no name is a key's. With no rows there are none to declare.
    declared = {heading: f"\0{i}" for i, heading in enumerate(headings)} or None
    if sum(counts[0].as_py() for counts in pa.table(then(sample, "pivot", {**counting, "in": declared}))) < len(sample):
        raise DataError(f"some values of {', '.join(on)} cannot name a column; encode them first, as with hex")
    job.flags.update(in_=declared, name=None)
