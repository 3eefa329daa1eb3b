"""Times swivel.spark.pivot beside Spark's own, from a Parquet file to a sink that drops the rows."""

import argparse
import tempfile
import time
from pathlib import Path

import swivel
import swivel.spark

from .cluster import local_cluster
from .in_memory import MONTHS, QUARTERS, load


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
        print("| pivot | swivel.spark | Spark | ratio |\n|---|---:|---:|---:|")
        for by, on, values in (("year", "quarter", QUARTERS), ("customer", "month", MONTHS)):
            frames = (
                swivel.spark.pivot(sales, on, by=by, agg="sum(sales)", in_=values),
                sales.groupBy(by).pivot(on, list(values)).sum("sales"),
            )
            times: tuple[list[float], list[float]] = ([], [])
            for _ in range(options.runs):
                for frame, taken in zip(frames, times, strict=True):
                    start = time.perf_counter()
                    frame.write.format("noop").mode("overwrite").save()
                    taken.append(time.perf_counter() - start)
            own, peer = map(min, times)
            print(f"| {by} by {on} | {own:.2f} | {peer:.2f} | {peer / own:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
