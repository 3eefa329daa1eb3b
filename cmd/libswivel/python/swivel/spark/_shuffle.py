"""A shuffle of whole Arrow batches.

Spark moves a DataFrame a row at a time, which costs more than any kernel. So a task sorts its rows into buckets by
swivel's own hash of their keys, and each bucket's rows cross as one binary value.
"""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from .._result import then

# How much a task gathers before it cuts it into buckets.
_CHUNK_BYTES = 32 << 20
# Spark hashes the buckets to partitions, which a few would fill unevenly.
_LEAST_BUCKETS = 64
_PACKED = pa.schema({"bucket": pa.int64(), "rows": pa.binary()})


def by_keys(
    frame: DataFrame,
    work: Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]],
    keys: list[int],
) -> DataFrame:
    """Returns, for unpack, the rows that work makes of each partition, with those of a key in one."""
    spark = frame.sparkSession
    buckets = max(_LEAST_BUCKETS, int(spark.conf.get("spark.sql.shuffle.partitions") or 0))

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in _chunks(work(batches)):
            cut = list(_cut(chunk, keys, buckets) if keys else [(0, chunk)])
            numbers, values = [n for n, _ in cut], [rows.serialize().to_pybytes() for _, rows in cut]
            yield pa.record_batch([numbers, values], schema=_PACKED)

    packed = frame.mapInArrow(task, "bucket long, rows binary")
    if keys:
        return packed.repartition("bucket")
    # No rows must still give one, and Spark runs no task on nothing. An empty value makes sure of one.
    return packed.union(spark.range(1).selectExpr("id", "cast(null AS binary)")).repartition(1)


def unpack(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for value in batch["rows"].drop_null():
            # A copy, since Arrow's buffers must be aligned.
            yield pa.ipc.read_record_batch(pa.py_buffer(value.as_py()), schema)


def _chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield pa.concat_batches(held)
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def _cut(rows: pa.RecordBatch, keys: list[int], buckets: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    names = [f"key{i}" for i in keys]
    expression = f"bucket = key_hash({', '.join(names)}) % {buckets}"
    hashed = then(rows.select(keys).rename_columns(names), "derive", {"expr": expression, "threads": 1})
    bucket = pa.table(then(hashed, "select", {"columns": "bucket"}))["bucket"].combine_chunks()
    order = pc.sort_indices(bucket)
    runs, rows, start = pc.run_end_encode(bucket.take(order)), rows.take(order), 0
    for number, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
        yield number, rows.slice(start, end - start)
        start = end
