"""Splits a keyed kernel, so that each task reduces its rows before the shuffle."""

import pyarrow as pa

from .._library import UsageError
from .._result import then
from ._job import Batches, Job, Split, fit, read

# The functions whose results on parts of the rows give that on them all, with the function that merges them.
_MERGES = {"sum": "sum", "count": "sum", "min": "min", "max": "max", "first": "first", "last": "last"}


def split_distinct(job: Job) -> Split | None:
    """Sends each different row once."""
    if not job.read or any(pa.types.is_nested(job.types[name]) for name in job.read):
        return None
    schema, settings = pa.schema(job.schema.field(name) for name in job.read), job.settings
    keys = job.resolve(job.flags.get("by"))  # type: ignore[arg-type]
    return job.after(
        keys, lambda rows: fit(pa.RecordBatchReader.from_stream(then(read(schema, rows), "unique", settings)), schema)
    )


def split_aggregates(job: Job, keys: list[str], on: list[str]) -> Split | None:
    """Sends a row for each cell of a group or pivot, or returns None if some aggregate needs the rows themselves."""
    listed = job.report("aggregates")
    aggregates = list(zip(listed["function"].to_pylist(), listed["argument"].to_pylist(), strict=True))
    if job.flags.get("values") or len({*keys, *on}) < len(keys) + len(on):
        return None
    if any(function != "mean" and function not in _MERGES for function, _ in aggregates):
        return None

    # A mean crosses as its sum and its count. Columns cross under names of their positions.
    parts = [(f, x) for function, x in aggregates for f in (("sum", "count") if function == "mean" else (function,))]
    partial = {"by": keys + on, "agg": [f"\0{i}={function}({x})" for i, (function, x) in enumerate(parts)]}
    try:
        planned = job.try_on(command="group", **partial).types
        sums = [f"\0{i}=first({x})" for i, (function, x) in enumerate(parts) if function == "sum"]
        operands = job.try_on(command="group", agg=sums).types if sums else []
    except UsageError:
        return None  # One argument stands for several fields of structs.
    if any(pa.types.is_string(kind) for kind in operands):
        return None  # The type of a sum of text depends on the data.

    names = [f"c{i}" for i in range(len(planned))]
    by, cells = names[: len(keys)], names[: len(keys) + len(on)]
    merges = [
        f"{name}={_MERGES[function]}({name})" for name, (function, _) in zip(names[len(cells) :], parts, strict=True)
    ]
    results, means, position = [], [], len(cells)
    for function, _ in aggregates:
        results.append(names[position])
        if function == "mean":
            means.append(f"c{position} = c{position} / nullif(c{position + 1}, 0)")
            if pa.types.is_integer(planned[position]):
                planned[position] = pa.decimal128(38)  # A mean may fit where its sum does not.
        position += 2 if function == "mean" else 1

    whole, crossing, settings = job.schema, pa.schema(zip(names, planned, strict=True)), job.settings
    pivoting = {**job.flags, "by": by, "on": cells[len(by) :]}
    # The sum of no counts is null, and a cell with no rows has the count 0.
    zeroed = [function == "count" and job.flags.get("fill") is None for function, _ in aggregates]

    def before(rows: Batches) -> Batches:
        return fit(
            pa.RecordBatchReader.from_stream(then(read(whole, rows), "group", {**settings, **partial})), crossing
        )

    def after(rows: Batches) -> Batches:
        source = read(crossing, rows)
        if on and not means:
            merged = then(source, "pivot", {**pivoting, "agg": merges})
        else:
            merged = then(source, "group", {**settings, "by": cells, "agg": merges})
            if means:
                merged = then(merged, "derive", {"expr": means})
            if on:
                merged = then(merged, "pivot", {**pivoting, "agg": [f"first({name})" for name in results]})
            else:
                merged = then(merged, "select", {"columns": by + results})
        for batch in pa.RecordBatchReader.from_stream(merged):
            values = [c.fill_null(0) if zeroed[i % len(zeroed)] else c for i, c in enumerate(batch.columns[len(by) :])]
            yield pa.RecordBatch.from_arrays(batch.columns[: len(by)] + values, batch.schema.names)

    return Split(crossing, list(range(len(by))), before, after)
