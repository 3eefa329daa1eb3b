"""Times swivel.spark.pivot beside Spark's own, from a Parquet file to a sink that drops the rows.

A time includes the call, as either may run a job in it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pyspark.sql import DataFrame

import swivel
import swivel.spark

from .cluster import local_cluster
from .in_memory import MONTHS, QUARTERS, load


def race(sales: DataFrame, by: str, on: str, values: Sequence[str | int] | None, runs: int) -> list[float]:
    """Returns the best times of swivel and of Spark, which take turns."""
    pivots: tuple[Callable[[], DataFrame], ...] = (
        lambda: swivel.spark.pivot(sales, on, by=by, agg="sum(sales)", in_=values),
        lambda: sales.groupBy(by).pivot(on, list(values) if values else None).sum("sales"),
    )
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(runs):
        for pivot, taken in zip(pivots, times, strict=True):
            start = time.perf_counter()
            pivot().write.format("noop").mode("overwrite").save()
            taken.append(time.perf_counter() - start)
    return list(map(min, times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, local_cluster() as spark:
        path = str(Path(folder, "sales.parquet"))
        swivel.convert(load("sales", options.rows), path)
        sales = spark.read.parquet(path)
        print(f"Spark {spark.version}, {options.rows:,} rows; seconds, best of {options.runs}\n")
        print("| pivot | columns | swivel.spark | Spark | ratio |\n|---|---|---:|---:|---:|")
        for by, on, values in (("year", "quarter", QUARTERS), ("customer", "month", MONTHS)):
            for columns, given in (("found", None), ("declared", values)):
                own, peer = race(sales, by, on, given, options.runs)
                print(f"| {by} by {on} | {columns} | {own:.2f} | {peer:.2f} | {peer / own:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
