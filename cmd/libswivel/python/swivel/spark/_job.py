"""One kernel on one DataFrame: its schemas, and the tasks that run it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, functions, types
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from .. import _commands
from .._library import DataError, UsageError
from .._result import Result, then
from .._signatures import Columns

Batches = Iterable[pa.RecordBatch]
Work = Callable[[Batches], Batches]


class Split(NamedTuple):
    """A kernel with keys, cut at its shuffle."""

    # The rows that cross, and the names that the keys have among their columns.
    rows: DataFrame
    keys: list[str]
    # It must not refer to a Job, which cannot be sent to an executor.
    after: Work


class Job:
    """One kernel on one DataFrame."""

    def __init__(self, frame: DataFrame, command: str, flags: Mapping[str, object]) -> None:
        for name in ("row_number", "totals", "column_order", "output"):
            if flags.get(name) not in (None, False, "sorted"):
                raise UsageError(f"{name} needs the whole table in one place, so it is not offered on Spark")
        # Spark's own names for columns ignore case, and take dots apart.
        self.frame = frame.toDF(*(f"c{i}" for i in range(len(frame.columns))))
        self.fields = {field.name: field for field in frame.schema}
        self.schema = pa.schema(map(_arrow_field, frame.schema))
        self.types = dict(zip(self.schema.names, self.schema.types, strict=True))
        self.command = command
        # Spark counts a task as one core.
        self.flags: dict[str, object] = {"threads": 1, **flags}
        self.settings = {name: self.flags.get(name) for name in _commands.RunFlags.__optional_keys__}
        self.result = self.try_on()
        # Spark cannot see what a Python function reads, and would send it every column.
        self.read: list[str] = self.report("reads")["column"].to_pylist()
        for name in self.read:
            self._check(name)

    def start(self, table: pa.Table | None = None, /, command: str = "", **changes: object) -> Result:
        """Returns the kernel, or else another command, on some rows or on none. They come as in a task."""
        rows = read(self.schema, table.to_batches() if table else [])
        return then(rows, command or self.command, {**({} if command else self.flags), "quiet": True, **changes})

    def try_on(self, table: pa.Table | None = None, /, command: str = "", **changes: object) -> pa.Schema:
        return pa.schema(self.start(table, command, **changes))

    def report(self, name: str) -> pa.Table:
        return pa.table(then(self.start(), name, {}))

    def resolve(self, columns: Columns | None) -> list[str]:
        return list(self.try_on(command="select", columns=columns).names) if columns else []

    def has_columns(self, names: list[str]) -> bool:
        """Tells whether names are all those of columns, as against fields of structs, that Spark can compare."""
        return all(name in self.types and not pa.types.is_nested(self.types[name]) for name in names)

    def column(self, name: str) -> str:
        """Returns the name that a column has in frame."""
        if name not in self.types:
            raise UsageError(f"{name!r} is a field of a struct; make it a column first, with swivel.spark.flatten")
        if self.schema.names.count(name) > 1:
            raise UsageError(f"several columns are named {name!r}; give each a name of its own with toDF")
        return f"c{self.schema.names.index(name)}"

    def columns(self, names: list[str]) -> list[str]:
        return list(map(self.column, names))

    def drop_sign_of_zero(self, name: str) -> None:
        """Makes a column's zeros print alike, as each task would name a pivot's column by the first that it saw."""
        if name in self.types and pa.types.is_floating(self.types[name]):
            self.frame = self.frame.withColumn(self.column(name), functions.col(self.column(name)) + 0)

    def _check(self, name: str) -> None:
        """Refuses a column that the kernel would not see as Spark does."""
        kind = self.fields[name].dataType
        if self.types[name] == pa.null() and not isinstance(kind, types.NullType):
            raise UsageError(
                f"column {name!r} has the type {kind.simpleString()}, unlike any in Arrow; cast or drop it"
            )
        if _is_collated(kind) and not self._is_carried(name):
            raise UsageError(
                f"column {name!r} has a collation, and swivel compares text by its bytes; give it the collation "
                "UTF8_BINARY first, after lower() if case is not to matter"
            )

    def _is_carried(self, name: str) -> bool:
        """Tells whether the kernel passes a column on under its name, and never looks at it."""
        if self.command in ("group", "pivot", "distinct") or not self._is_kept(name):
            return False
        counted = then(self.start(), "group", {"agg": "count()"})
        return name not in pa.table(then(counted, "reads", {}))["column"].to_pylist()

    def _is_kept(self, name: str) -> bool:
        """Tells whether the result's column of a name is made of the input's alone."""
        if name not in self.result.names or self.result.field(name).type != self.types.get(name):
            return False
        alone = then(self.start(), "select", {"columns": [name]})
        return name in pa.table(then(alone, "reads", {}))["column"].to_pylist()

    def stream(self) -> DataFrame:
        """Runs the kernel on each partition."""
        return run(self.input(), self.kernel(), self._result_type())

    def unreduced(self, keys: list[str]) -> Split:
        """Returns the split with the whole kernel after the shuffle."""
        return Split(self.input(), self.columns(keys), self.kernel())

    def shuffle(self, split: Split) -> DataFrame:
        """Runs what is left of the kernel, with all the rows of a key in one task."""
        rows, keys, after = split
        if keys:
            return run(rows.repartition(*keys), after, self._result_type())

        def unmarked(batches: Batches) -> Batches:
            return after(batch.filter(batch["mark"].is_null()).drop_columns("mark") for batch in batches)

        # No rows must still give one, and Spark runs no task on nothing. A marked row makes sure of one.
        marked = rows.unionByName(rows.sparkSession.range(1).toDF("mark"), allowMissingColumns=True)
        return run(marked.repartition(1), unmarked, self._result_type())

    def finish_here(self, split: Split, rows: pa.Table) -> DataFrame:
        """Runs what is left of the kernel now, on all the rows of split."""
        kind = self._result_type()
        schema = to_arrow_schema(kind)
        table = pa.Table.from_batches(fit(split.after(rows.to_batches()), schema), schema)
        return self.frame.sparkSession.createDataFrame(table, kind)

    def input(self) -> DataFrame:
        """Returns the columns that are read. If none is, rows still need one to be counted by."""
        return self.frame.selectExpr(*self.columns(self.read) or ["true AS present"])

    def kernel(self, command: str = "", **changes: object) -> Work:
        """Returns the kernel, or else another command, for the batches of input."""
        flags, command = {**(self.settings if command else self.flags), **changes}, command or self.command
        names, schema = self.read or ["\0"], self.schema

        def work(batches: Batches) -> Batches:
            rows = read(schema, (widen(batch.rename_columns(names), schema) for batch in batches))
            yield from pa.RecordBatchReader.from_stream(then(rows, command, flags))

        return work

    def _result_type(self) -> types.StructType:
        fields = spark_type(self.result)
        # Arrow's types do not hold a collation.
        for field in fields:
            if field.name in self.read and _is_collated(self.fields[field.name].dataType):
                field.dataType = self.fields[field.name].dataType
        return fields


def spark_type(schema: pa.Schema) -> types.StructType:
    return from_arrow_schema(pa.schema(field.with_nullable(True) for field in schema), prefer_timestamp_ntz=True)


def run(rows: DataFrame, work: Work, result: types.StructType) -> DataFrame:
    """Returns what work makes of each partition."""
    schema = to_arrow_schema(result)
    return rows.mapInArrow(lambda batches: fit(work(batches), schema), result)


def _arrow_field(field: types.StructField) -> pa.Field:
    """Returns a column as a task gets it, or else with no type, so that the others keep their positions."""
    try:
        return to_arrow_schema(types.StructType([field])).field(0).with_nullable(True)
    except PySparkException:
        return pa.field(field.name, pa.null())


def _is_collated(kind: types.DataType) -> bool:
    if isinstance(kind, types.StructType):
        return any(_is_collated(field.dataType) for field in kind)
    if isinstance(kind, types.ArrayType):
        return _is_collated(kind.elementType)
    if isinstance(kind, types.MapType):
        return _is_collated(kind.keyType) or _is_collated(kind.valueType)
    return isinstance(kind, types.StringType) and kind != types.StringType()


def read(schema: pa.Schema, batches: Batches) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(schema, batches)


def widen(rows: pa.Table | pa.RecordBatch, schema: pa.Schema) -> pa.Table | pa.RecordBatch:
    """Adds as nulls the columns of schema that rows lack, so that positions and ranges keep their meaning."""
    present = set(rows.schema.names)
    columns = [rows[f.name].cast(f.type) if f.name in present else pa.nulls(len(rows), f.type) for f in schema]
    return type(rows).from_arrays(columns, schema=schema)


def fit(batches: Batches, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Gives columns, by position, the names and types that Spark was promised."""
    for batch in batches:
        yield pa.RecordBatch.from_arrays(
            [_fit(*pair) for pair in zip(batch.columns, schema, strict=True)], schema=schema
        )


def _fit(values: pa.Array, field: pa.Field) -> pa.Array:
    """Casts values, if that changes none. A sum's type depends on the data."""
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
