"""Runs swivel's kernels on the partitions of a Spark DataFrame, through mapInArrow.

Spark does the scheduling, shuffling and retrying. Every executor needs this package and pyarrow.

Spark wants a result's schema before it runs, so the kernel is first run on the driver, on no rows. That also
resolves the columns and checks the options, with no logic of the kernels repeated here.

Order: explode and unpivot keep that of each partition. Pivot, group and distinct give rows in no order, and
first, last, list and join see the rows of a key in no order.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from . import _commands
from ._library import DataError, UsageError
from ._result import Result, Source, then
from ._signatures import Columns

__all__ = ["distinct", "explode", "group", "pivot", "unpivot"]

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
    return _Job(frame, "explode", {"columns": columns, **flags}).run()


@_like(_commands.unpivot)
def unpivot(frame: DataFrame, columns: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.unpivot on each partition."""
    return _Job(frame, "unpivot", {"columns": columns, **flags}).run()


@_like(_commands.group)
def group(frame: DataFrame, by: Columns | None = None, **flags: Any) -> DataFrame:
    """Is swivel.group after a shuffle by key. With no key, one task gets every row."""
    job = _Job(frame, "group", {"by": by, **flags})
    return job.run(keys=job.resolve(by))


@_like(_commands.distinct)
def distinct(frame: DataFrame, columns: Columns, **flags: Any) -> DataFrame:
    """Is swivel.distinct after a shuffle by key. With no key, one task gets every row."""
    job = _Job(frame, "distinct", {"columns": columns, **flags})
    return job.run(keys=job.resolve(flags.get("by")))


@_like(_commands.pivot)
def pivot(frame: DataFrame, on: Columns, **flags: Any) -> DataFrame:
    """Is swivel.pivot after a shuffle by key. Unless in_ declares the columns, a Spark job finds them now."""
    job = _Job(frame, "pivot", {"on": on, **flags})
    # With no rows and no declared columns, the keys are all that a pivot has.
    keys = job.try_on(job.empty, in_=None).names
    if flags.get("in_"):
        return job.run(keys)

    on_names = job.resolve(on)
    for name in on_names:
        job.unify(name)
    found = job.frame.select(*map(job.column, on_names)).distinct().limit(_MOST_VALUES + 1).toArrow()
    sample = _widen(found.rename_columns(on_names), job.schema)
    job.result = job.try_on(sample)
    counting = {"on": on, "by": [], "agg": "count()", "max_columns": _MOST_VALUES, "quiet": True}
    headings = pa.schema(then(sample, "pivot", counting)).names
    # Tasks name their columns by position, so that no name is a key's.
    declared = {heading: f"\0{i}" for i, heading in enumerate(headings)}
    if sum(counts[0].as_py() for counts in pa.table(then(sample, "pivot", {**counting, "in": declared}))) < len(sample):
        raise DataError(f"some values of {', '.join(on_names)} cannot name a column; encode them first, as with hex")
    job.flags.update(in_=declared, name=None)
    return job.run(keys)


class _Job:
    """One kernel on one DataFrame."""

    def __init__(self, frame: DataFrame, command: str, flags: Mapping[str, object]) -> None:
        for name in ("row_number", "totals", "column_order", "output"):
            if flags.get(name) not in (None, False, "sorted"):
                raise UsageError(f"{name} needs the whole table in one place, so it is not offered on Spark")
        # Spark's own names for columns ignore case, and take dots apart.
        self.frame = frame.toDF(*(f"c{i}" for i in range(len(frame.columns))))
        self.schema = pa.schema(field.with_nullable(True) for field in to_arrow_schema(frame.schema))
        self.empty = pa.Table.from_batches([], self.schema)
        self.command = command
        # Spark counts a task as one core.
        self.flags: dict[str, object] = {"threads": 1, **flags}
        self.result = self.try_on(self.empty)

    def try_on(self, table: pa.Table, **changes: object) -> pa.Schema:
        return pa.schema(then(table, self.command, {**self.flags, "quiet": True, **changes}))

    def resolve(self, columns: Columns | None) -> list[str]:
        return list(pa.schema(then(self.empty, "select", {"columns": columns})).names) if columns else []

    def column(self, name: str) -> Column:
        if self.schema.names.count(name) > 1:
            raise UsageError(f"several columns are named {name!r}; rename them with toDF")
        return functions.col(f"c{self.schema.names.index(name)}")

    def unify(self, name: str) -> None:
        """Makes Spark and swivel agree on which values of a column are the same."""
        column, kind = self.column(name), self.schema.field(name).type
        if pa.types.is_floating(kind):
            column += 0  # Minus zero becomes zero.
        elif pa.types.is_string(kind):
            column = column.cast("string collate UTF8_BINARY")
        self.frame = self.frame.withColumn(f"c{self.schema.names.index(name)}", column)

    def run(self, keys: Sequence[str] | None = None) -> DataFrame:
        """Runs the kernel on each partition, after a shuffle by keys unless they are None."""
        command, flags, schema = self.command, self.flags, self.schema
        # Spark cannot see what a Python function reads, and would shuffle every column.
        plan = then(then(self.empty, command, {**flags, "quiet": True}), "reads", {})
        read = pa.table(plan)["column"].to_pylist() or schema.names[:1]
        frame = self.frame.select(*map(self.column, read))
        if keys:
            frame = frame.repartition(*map(self.column, keys))
        elif keys is not None:
            # No rows must still give one, and Spark runs no task on nothing. A marked row makes sure of one.
            marked = frame.sparkSession.range(1).toDF("mark")
            frame = frame.unionByName(marked, allowMissingColumns=True).repartition(1)
        spark_schema = from_arrow_schema(
            pa.schema(f.with_nullable(True) for f in self.result), prefer_timestamp_ntz=True
        )
        result = to_arrow_schema(spark_schema)

        def restore(batch: pa.RecordBatch) -> pa.RecordBatch:
            if batch.num_columns > len(read):
                batch = batch.filter(batch["mark"].is_null()).drop_columns("mark")
            return _widen(batch.rename_columns(read), schema)

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            rows = pa.RecordBatchReader.from_batches(schema, map(restore, batches))
            for batch in pa.RecordBatchReader.from_stream(then(rows, command, flags)):
                yield pa.RecordBatch.from_arrays(list(map(_fit, batch.columns, result)), schema=result)

        return frame.mapInArrow(task, spark_schema)


def _widen(rows: pa.Table | pa.RecordBatch, schema: pa.Schema) -> pa.Table | pa.RecordBatch:
    """Adds as nulls the columns of schema that rows lack, so that positions and ranges keep their meaning."""
    present = set(rows.schema.names)
    columns = [rows[f.name].cast(f.type) if f.name in present else pa.nulls(len(rows), f.type) for f in schema]
    return type(rows).from_arrays(columns, schema=schema)


def _fit(values: pa.Array, field: pa.Field) -> pa.Array:
    """Gives values the type that Spark was promised, if that changes none. A sum's type depends on the data."""
    if values.type == field.type:
        return values
    try:
        fitted = values.cast(field.type)
        if pa.types.is_nested(values.type) or fitted.cast(values.type).equals(values):
            return fitted
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        pass
    raise DataError(
        f"column {field.name!r} has values of the type {values.type} that do not fit {field.type}, which Spark "
        "was told to expect; cast the input column to a decimal or a double first"
    )
