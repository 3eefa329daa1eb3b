"""swivel.spark against Spark's own results, with executors in processes of their own."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest
from pyspark.errors import PythonException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

import swivel
import swivel.spark
from benchmarks.cluster import local_cluster


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    with local_cluster() as session:
        # Small shuffles would become one partition, which would hide a wrong key.
        session.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
        session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        yield session


@pytest.fixture(scope="module")
def sales(spark: SparkSession) -> DataFrame:
    return spark.range(0, 30_000, numPartitions=3).selectExpr(
        "id",
        "nullif(id % 7, 3) AS store",
        "concat('wk', id % 11) AS week",
        "concat('c', id * id % 101) AS customer",
        "nullif(id % 5, 0) AS units",
        "cast(id / 100 AS decimal(9, 2)) AS price",
        "CASE id % 3 WHEN 0 THEN array(id, null) WHEN 1 THEN slice(array(id), 1, 0) END AS items",
        "timestamp_seconds(id % 2) AS moment",
    )


def assert_same(got: DataFrame, want: DataFrame) -> None:
    assert got.columns == want.columns
    assert Counter(map(repr, got.collect())) == Counter(map(repr, want.collect()))


def test_the_manual(spark: SparkSession) -> None:
    visits = spark.createDataFrame([("ann", "Auto;Mail"), ("bob", "Auto")], "email string, page string")
    pages = swivel.spark.explode(visits, "page", sep=";")
    counts = swivel.spark.distinct(pages, "email", by="page")
    assert sorted(map(tuple, counts.collect())) == [("Auto", 2), ("Mail", 1)]


def test_explode_keeps_order_and_types(sales: DataFrame) -> None:
    got, want = swivel.spark.explode(sales, "items"), sales.withColumn("items", f.explode_outer("items"))
    assert (got.dtypes, got.collect()) == (want.dtypes, want.collect())


def test_unpivot(sales: DataFrame) -> None:
    got = swivel.spark.unpivot(sales, "store,units", keep="id")
    assert_same(got, sales.unpivot("id", ["store", "units"], "name", "value"))


def test_group(sales: DataFrame) -> None:
    got = swivel.spark.group(sales, "2:3", agg={"n": "count()", "u": "sum(units)", "p": "sum(price)", "m": "max(8)"})
    aggregates = f.count("*"), f.sum("units"), f.sum("price"), f.max("moment")
    assert_same(got, sales.groupBy("store", "week").agg(*aggregates).toDF("store", "week", "n", "u", "p", "m"))


def test_distinct(sales: DataFrame) -> None:
    got = swivel.spark.distinct(sales, "customer", by="store", as_="n")
    assert_same(got, sales.groupBy("store").agg(f.count_distinct("customer").alias("n")))


def test_no_key_gives_one_row(sales: DataFrame) -> None:
    assert [tuple(row) for row in swivel.spark.group(sales, agg="count()").collect()] == [(30_000,)]
    assert [tuple(row) for row in swivel.spark.distinct(sales.where("false"), "week").collect()] == [(0,)]


def test_pivot_finds_its_columns(sales: DataFrame) -> None:
    got = swivel.spark.pivot(sales.select("store", "week", "price"), "week", agg="sum(price)")
    assert_same(got, sales.groupBy("store").pivot("week", [f"wk{n}" for n in range(11)]).sum("price"))


def test_pivot_with_declared_columns(sales: DataFrame) -> None:
    got = swivel.spark.pivot(sales, "store", by="week", agg="sum(units)", in_=[4, 99, 1])
    assert_same(got, sales.groupBy("week").pivot("store", [4, 99, 1]).sum("units"))


def test_pivot_on_awkward_values(spark: SparkSession) -> None:
    rows = [(1, "a=b", 0.0, 1), (2, "A=B", -0.0, 2), (3, None, None, 3), (4, "x,y", float("nan"), 4), (4, "", 1.5, 5)]
    frame = spark.createDataFrame(rows, "`k.1` long, text string, number double, v long")
    for on in ("text", "number", "text,v"):
        got = (
            swivel.spark.pivot(frame, on, by="k.1", values="v", fill=0).toArrow().sort_by([(pc.field(0), "ascending")])
        )
        assert got.to_pydict() == pa.table(swivel.pivot(frame.toArrow(), on, by="k.1", values="v", fill=0)).to_pydict()


def test_errors(spark: SparkSession, sales: DataFrame) -> None:
    with pytest.raises(swivel.UsageError, match='"stor"'):
        swivel.spark.group(sales, "stor", agg="count()")
    with pytest.raises(swivel.UsageError, match="totals"):
        swivel.spark.pivot(sales, "week", by="store", agg="count()", totals=True)
    with pytest.raises(swivel.DataError, match="more than 5 columns"):
        swivel.spark.pivot(sales, "week", by="store", agg="count()", max_columns=5)
    with pytest.raises(swivel.DataError, match="cannot name a column"):
        swivel.spark.pivot(spark.sql("SELECT X'ff' AS bytes"), "bytes", agg="count()")
    with pytest.raises(PythonException, match="do not fit int64"):
        swivel.spark.group(spark.range(2**62, 2**62 + 3), agg="sum(id)").collect()


KEY = "Order Städte"
KEYS = ["Zürich", "東京 🙂", "a b+c", " x ", "../up", "c:\\d", "50%", "%41", "a=b", "#\"'*?[]^{}", "x\ty", "end."]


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
