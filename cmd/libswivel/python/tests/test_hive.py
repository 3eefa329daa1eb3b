"""Hive folders with awkward keys, between swivel and the programs that read and write them."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from pyspark.sql import SparkSession

import swivel
from benchmarks.cluster import local_cluster

KEY = "Order Städte"
KEYS = ["Zürich", "東京 🙂", "a b+c", " x ", "../up", "c:\\d", "50%", "%41", "a=b", "#\"'*?[]^{}", "x\ty", "end."]


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    with local_cluster() as session:
        yield session


def keys_of(table: pa.Table, name: str = KEY) -> list[str | None]:
    return list(table.sort_by("v")[name].to_pylist())


def test_all_read_one_table(spark: SparkSession, tmp_path: Path) -> None:
    keys = [*KEYS, "007", "NULL", "a._COPYING_", None]
    folder = str(tmp_path / "t")
    swivel.convert(pa.table({"v": range(len(keys) + 1), KEY: [*keys, ""]}), folder, partition_by=[KEY])
    want = [*keys, None]
    assert keys_of(spark.read.parquet(folder).toArrow()) == want
    assert keys_of(duckdb.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True).to_arrow_table()) == want
    assert keys_of(pl.read_parquet(folder, hive_partitioning=True).to_arrow()) == want
    assert keys_of(ds.dataset(folder, partitioning="hive").to_table()) == want


def test_folders_are_named_as_spark_names_them(spark: SparkSession, tmp_path: Path) -> None:
    table = pa.table({"v": range(len(KEYS)), "_k": KEYS})
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    swivel.convert(table, ours, partition_by=["_k"])
    spark.createDataFrame(table).write.partitionBy("_k").parquet(str(theirs))
    assert {path.name for path in ours.iterdir()} == {path.name for path in theirs.glob("_k=*")}
    assert keys_of(pa.table(swivel.convert(theirs)), "_k") == KEYS
