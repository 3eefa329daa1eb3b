"""Reduces the rows of a group or pivot to a row for each cell, before the shuffle.

Handing a row to Python costs more than Spark takes to add it up, so Spark reduces the rows where it can give the
kernel's result. Otherwise each task runs swivel on its rows. Either way the kernel then merges the parts of each cell.
"""

from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, functions

from .._library import UsageError
from .._result import then
from ._job import Batches, Job, Split, Work, fit, read, run, spark_type

# The functions whose results on parts of the rows give that on them all, with the function that merges them.
_MERGES = {"sum": "sum", "count": "sum", "min": "min", "max": "max", "first": "first", "last": "last"}
# Floats from this size on are added apart, as the kernel adds them.
_LARGE = 2**40


class Aggregate(NamedTuple):
    function: str
    argument: str

    def parts(self) -> list["Aggregate"]:
        """Returns what crosses the shuffle in its place."""
        return [self._replace(function=name) for name in ("sum", "count")] if self.function == "mean" else [self]


def reduce_aggregates(job: Job, keys: list[str], on: list[str]) -> Split | None:
    """Returns a split whose columns are keys, on and the parts, or None if some aggregate needs the rows themselves."""
    aggregates, cell = [Aggregate(**row) for row in job.report("aggregates").to_pylist()], keys + on
    parts = [part for aggregate in aggregates for part in aggregate.parts()]
    if job.flags.get("values") or len(set(cell)) < len(cell) or any(part.function not in _MERGES for part in parts):
        return None
    partial = [f"\0{i}={function}({x})" for i, (function, x) in enumerate(parts)]
    try:
        planned = job.try_on(command="group", by=cell, agg=partial).types
        sums = [f"\0{i}=first({x})" for i, (function, x) in enumerate(parts) if function == "sum"]
        operands = job.try_on(command="group", agg=sums).types if sums else []
    except UsageError:
        return None  # One argument stands for several fields of structs.
    if any(map(pa.types.is_string, operands)):
        return None  # The type of a sum of text depends on the data.
    for i, part in enumerate(parts, len(cell)):
        if part.function == "sum" and pa.types.is_integer(planned[i]):
            planned[i] = pa.decimal128(38)  # The whole sum, or a mean, may fit int64 where a part does not.

    crossing = pa.schema((f"c{i}", kind) for i, kind in enumerate(planned))
    rows = _reduce_in_spark(job, cell, parts)
    if rows is None:
        rows = run(job.input(), job.kernel("group", by=cell, agg=partial), spark_type(crossing))
    by, on = crossing.names[: len(keys)], crossing.names[len(keys) : len(cell)]
    return Split(rows, by, _merge(job, crossing, by, on, aggregates))


def _reduce_in_spark(job: Job, cell: list[str], parts: list[Aggregate]) -> DataFrame | None:
    texts = [text for part in parts if (text := _in_sql(job, part))]
    if len(texts) < len(parts) or not job.has_columns(cell):
        return None
    if texts:
        rows = job.frame.groupBy(*job.columns(cell)).agg(*map(functions.expr, texts))
    else:
        rows = job.frame.select(*job.columns(cell)).distinct()
    return rows.toDF(*(f"c{i}" for i in range(len(cell) + len(parts))))


def _in_sql(job: Job, part: Aggregate) -> str | None:
    """Returns the SQL that gives the kernel's result whether or not Spark is in ANSI mode, if there is any."""
    if not part.argument:
        return "count(*)"
    try:
        names = job.resolve(part.argument)
    except UsageError:
        return None  # It is an expression.
    if not job.has_columns(names):
        return None
    x, kind = job.column(names[0]), job.types[names[0]]
    match part.function:
        case "count":
            return f"count({x})"
        case "sum" if pa.types.is_floating(kind):
            return f"sum(if(abs({x}) < {_LARGE}, {x}, 0)) + sum(if(abs({x}) < {_LARGE}, 0, {x}))"
        case "sum" if pa.types.is_integer(kind):
            # Two sums of 64 bits take less time than one of decimals.
            high, low = f"try_sum({x} DIV {2**32})", f"try_sum({x} % {2**32})"
            return _checked(f"CAST({high} AS DECIMAL(19)) * {2**32} + {low}", x)
        case "sum" if pa.types.is_decimal(kind):
            return _checked(f"try_sum(CAST({x} AS DECIMAL(38, {kind.scale})))", x)
        # Spark would sort the rows to keep a value whose size varies.
        case "min" | "max" | "first" | "last" if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
            return f"{part.function}({x})" + " IGNORE NULLS" * (part.function in ("first", "last"))
    return None


def _checked(total: str, x: str) -> str:
    """Makes an error of the null that try_sum gives on overflow."""
    problem = "a sum is too large for Spark to hold; cast the input column to a double first"
    return f"if(count({x}) = 0, NULL, coalesce({total}, raise_error('{problem}')))"


def _merge(job: Job, crossing: pa.Schema, by: list[str], on: list[str], aggregates: list[Aggregate]) -> Work:
    """Returns the work after the shuffle. It follows job.flags, to which a pivot may yet add its columns."""
    names = iter(crossing.names[len(by + on) :])
    merges, results, means = [], [], []
    for aggregate in aggregates:
        own = {next(names): part.function for part in aggregate.parts()}
        merges += [f"{name}={_MERGES[function]}({name})" for name, function in own.items()]
        result, *count = own
        results.append(result)
        if count:
            means.append(f"{result} = {result} / nullif({count[0]}, 0)")
    flags, settings = job.flags, job.settings
    # The sum of no counts is null, and a cell with no rows has the count 0.
    zeroed = [function == "count" and flags.get("fill") is None for function, _ in aggregates]

    def work(batches: Batches) -> Batches:
        source, pivoting = read(crossing, fit(batches, crossing)), {**flags, "by": by, "on": on}
        if on and not means:
            merged = then(source, "pivot", {**pivoting, "agg": merges})
        else:
            merged = then(source, "group", {**settings, "by": by + on, "agg": merges})
            if means:
                merged = then(merged, "derive", {"expr": means})
            if on:
                merged = then(merged, "pivot", {**pivoting, "agg": [f"first({name})" for name in results]})
            else:
                merged = then(merged, "select", {"columns": by + results})
        for batch in pa.RecordBatchReader.from_stream(merged):
            values = [c.fill_null(0) if zeroed[i % len(zeroed)] else c for i, c in enumerate(batch.columns[len(by) :])]
            yield pa.RecordBatch.from_arrays(batch.columns[: len(by)] + values, batch.schema.names)

    return work
