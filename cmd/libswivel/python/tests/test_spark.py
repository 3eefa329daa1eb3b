"""swivel.spark against Spark's own results, with executors in processes of their own."""

import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

import swivel
import swivel.spark
from benchmarks.cluster import local_cluster
from swivel.spark._job import Job
from swivel.spark._sample import SETTING, Cells, guess_cells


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


@contextmanager
def setting(spark: SparkSession, name: str, value: str) -> Iterator[None]:
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.unset(name)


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


def test_streaming_steps(sales: DataFrame) -> None:
    rows = sales.select("id", "units", f.struct("week", "price").alias("s"))
    got = swivel.spark.filter(swivel.spark.flatten(rows), "units > 2")
    got = swivel.spark.separate(swivel.spark.derive(got, "twice = units * 2"), "s.week", sep="k", into="w,n")
    want = sales.where("units > 2").selectExpr("id", "'w' AS w", "substr(week, 3) AS n", "units * 2 AS twice")
    assert swivel.spark.select(got, "id,w,n,twice").collect() == want.collect()
    for looks_around in ("lag(units)", "units / sum(units)"):
        with pytest.raises(swivel.UsageError, match="Window"):
            swivel.spark.derive(sales, f"x = {looks_around}")


def as_rows(table: pa.Table) -> list[str]:
    def rounded(value: object) -> object:
        return f"{value:.12g}" if isinstance(value, float) else value

    rows = (repr({name: rounded(value) for name, value in row.items()}) for row in table.to_pylist())
    # A key has the sign of the first zero that is seen.
    return sorted(row.replace("-0'", "0'") for row in rows)


@pytest.mark.parametrize(
    ("command", "flags", "reducer"),
    [
        ("group", {"by": "store,week", "agg": "sum(units,price),count(units),mean(big),min(moment)"}, "Spark"),
        ("group", {"by": "week", "agg": "sum(zero,signed),mean(price),max(zero),count(customer)"}, "Spark"),
        ("group", {"by": "id", "agg": "first(units),last(price),sum(nothing,zero)"}, "Spark"),
        ("group", {"by": "store,week", "agg": "sum(units,price),mean(big),min(customer)"}, "swivel"),
        ("group", {"agg": ["m=avg(price * 2)", "count()", "mean(nothing)"]}, "swivel"),
        ("group", {"by": "zero"}, "Spark"),
        ("group", {"by": "store", "agg": "median(units),count()"}, None),
        ("group", {"by": "store", "agg": "mean(text)"}, None),
        ("pivot", {"on": "week", "by": "customer,store", "agg": "count(),sum(nothing)"}, "Spark"),
        ("pivot", {"on": "week", "by": "customer,store", "agg": "mean(units),count(units)", "fill": -1}, "Spark"),
        ("pivot", {"on": "week", "by": "store", "agg": "n=sum(units * 2)"}, "swivel"),
        ("pivot", {"on": "store,zero", "by": "week", "agg": "max(units),count()", "name": "{agg}@{on}"}, "Spark"),
        ("pivot", {"on": "week", "by": [], "agg": "sum(units)"}, "Spark"),
        ("pivot", {"on": "week", "by": "id", "values": "price"}, None),
        ("distinct", {"columns": "customer,units", "by": "zero"}, "Spark"),
    ],
)
def test_a_split_kernel_equals_the_whole(
    spark: SparkSession, sales: DataFrame, command: str, flags: dict[str, object], reducer: str | None
) -> None:
    rows = sales.where("id % 10 = 0 OR id < 50").selectExpr(
        "*",
        "4611686018427387904 + id AS big",
        "(id - 15000) * 12345678901 AS signed",
        "cast(null AS long) AS nothing",
        "cast(id / 8 AS string) AS text",
        "CASE id % 4 WHEN 0 THEN 0d WHEN 1 THEN -0d WHEN 2 THEN double('nan') END AS zero",
    )
    want = as_rows(pa.table(getattr(swivel, command)(rows.toArrow(), **flags)))
    for reduce in ("auto", "always", "never") if reducer and command != "group" else ("always",):
        with setting(spark, SETTING, reduce):
            got = getattr(swivel.spark, command)(rows, **flags)
        assert as_rows(got.toArrow()) == want
        if reduce != "auto":
            assert reducer_of(got) == (reducer if reduce == "always" else None)


def reducer_of(frame: DataFrame) -> str | None:
    plan = frame.sparkSession.sql("EXPLAIN TABLE {rows}", rows=frame).collect()[0][0]
    return "Spark" if "HashAggregate" in plan else "swivel" if plan.count("MapInArrow") == 2 else None


def test_cells_are_guessed_from_the_first_rows(sales: DataFrame) -> None:
    def guess(rows: DataFrame, key: str, on: str) -> Cells:
        return guess_cells(Job(rows, "select", {"columns": [key, on]}), [key], [on])

    assert guess(sales, "store", "week") is Cells.FEW
    assert guess(sales, "id", "week") is Cells.MANY
    assert guess(sales, "week", "id") is Cells.UNKNOWN
    assert guess(sales.repartition(2), "id", "week") is Cells.UNKNOWN


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_spark_adds_as_the_kernel_does(spark: SparkSession, ansi: str) -> None:
    most = 2**63 - 1
    rows = [(most, 1e30), (most, 1e-10), (-most, -1e30), (-most - 1, None)]
    frame = spark.createDataFrame(rows, "n long, x double").coalesce(1)
    with setting(spark, "spark.sql.ansi.enabled", ansi):
        assert [tuple(row) for row in swivel.spark.group(frame, agg="sum(n,x)").collect()] == [(-1, 1e-10)]
        with pytest.raises(PySparkException, match="too large"):
            swivel.spark.group(frame.selectExpr(f"{'9' * 38} AS d"), agg="sum(d)").collect()


def test_collations_and_odd_types(spark: SparkSession) -> None:
    rows = spark.sql("""
        SELECT k COLLATE UTF8_LCASE AS k, n, make_interval(1, 2) AS odd FROM VALUES ('a', 1), ('A', 1) AS t(k, n)""")
    assert [tuple(row) for row in swivel.spark.group(rows, "n", agg="count()").collect()] == [(1, 2)]
    with pytest.raises(swivel.UsageError, match="'odd' has the type interval"):
        swivel.spark.filter(rows, "n > 0")
    rows = rows.drop("odd")
    calls: list[Callable[[], DataFrame]] = [
        lambda: swivel.spark.group(rows, "k"),
        lambda: swivel.spark.group(rows, "n", agg="max(k)"),
        lambda: swivel.spark.distinct(rows, "k"),
        lambda: swivel.spark.pivot(rows, "k", agg="count()"),
        lambda: swivel.spark.filter(rows, "k = 'a'"),
        lambda: swivel.spark.derive(rows, "same = k = 'a'"),
        lambda: swivel.spark.select(rows, rename={"k": "key"}),
    ]
    for refused in calls:
        with pytest.raises(swivel.UsageError, match="'k' has a collation"):
            refused()
    # A column that is only carried keeps its collation, and the way out works.
    assert swivel.spark.filter(rows, "n > 0").groupBy("k").count().count() == 1
    lowered = rows.withColumn("k", f.collate(f.lower("k"), "UTF8_BINARY"))
    assert [tuple(row) for row in swivel.spark.group(lowered, "k", agg="count()").collect()] == [("a", 2)]


def test_files_get_one_schema(spark: SparkSession, tmp_path: Path) -> None:
    for name, text in {"a": "zip,n\n10001,1\n", "b": "zip,n\n00501,2\n", "c": "zip,n\n10002,2.5\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    swivel.spark.convert(spark, tmp_path / "*.csv", tmp_path / "out")
    rows = spark.read.parquet(str(tmp_path / "out")).collect()
    assert sorted(map(tuple, rows)) == [("00501", 2), ("10001", 1), ("10002", 2.5)]
    with pytest.raises(swivel.UsageError, match="does not exist yet"):
        swivel.spark.convert(spark, tmp_path / "*.csv", tmp_path / "out")
    (tmp_path / "d.csv").write_text("zip,n\n1,2\n3,4,5\n")
    with pytest.raises(Exception, match=r"d\.csv.*line 3"):
        swivel.spark.convert(spark, tmp_path / "*.csv", tmp_path / "failed")
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["out"]


def test_a_killed_executor_loses_and_doubles_no_row(spark: SparkSession, tmp_path: Path) -> None:
    files, rows, killed = 6, 200_000, tmp_path / "killed"
    for n in range(files):
        (tmp_path / f"{n}.csv").write_text("id\n" + "".join(f"{i}\n" for i in range(n * rows, (n + 1) * rows)))

    def parent_of(pid: int) -> int:
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])

    def is_writing() -> bool:
        return any("own-types" in os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())

    def kill_while_writing(executor: int) -> None:
        while not is_writing():
            pass
        try:
            killed.mkdir()
        except FileExistsError:
            return
        # A Python worker's parent is a daemon, whose parent is the executor that this test's cluster started.
        os.kill(executor, signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)

    def steps(table: swivel.Result) -> swivel.Result:
        executor = parent_of(os.getppid())
        assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
        (tmp_path / f"executor-{executor}").touch()
        if len(list(tmp_path.glob(".out.*/*/*.parquet"))) >= 2 and not killed.exists():
            threading.Thread(target=kill_while_writing, args=[executor], daemon=True).start()
        return swivel.derive(table, "digest = sha256(id)")

    swivel.spark.convert(spark, tmp_path / "*.csv", tmp_path / "out", steps)
    assert killed.exists()
    assert len(list(tmp_path.glob("executor-*"))) >= 2
    assert len(list((tmp_path / "out").iterdir())) == files
    assert pa.table(swivel.convert(tmp_path / "out"))["id"].to_pylist() == list(range(files * rows))


def test_errors(spark: SparkSession, sales: DataFrame) -> None:
    with pytest.raises(swivel.UsageError, match='"stor"'):
        swivel.spark.group(sales, "stor", agg="count()")
    nested = sales.select("store", f.struct("week").alias("s"))
    with pytest.raises(swivel.UsageError, match="flatten"):
        swivel.spark.pivot(nested, "s.week", by="store", agg="count()")
    assert len(swivel.spark.pivot(swivel.spark.flatten(nested), "s.week", by="store", agg="count()").columns) == 12
    with pytest.raises(swivel.UsageError, match="foreachBatch"):
        swivel.spark.group(spark.readStream.format("rate").load(), "value", agg="count()")
    with setting(spark, SETTING, "yes"), pytest.raises(swivel.UsageError, match="auto, always or never"):
        swivel.spark.group(sales, "store")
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
