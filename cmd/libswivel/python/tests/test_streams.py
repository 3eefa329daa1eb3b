"""The Arrow boundary: other libraries' tables, lifetimes, threads and leaks."""

import datetime
import decimal
import gc
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import swivel

LONG = "an address too long to lie in its view"
VISITS = pa.table({"email": [LONG, "b", None, LONG], "page": ["Auto;Mail", "Auto", LONG, None]})
COUNTS = {"page": ["Auto", "Mail", LONG, None], "distinct_email": [2, 1, 0, 1]}


def count(source: swivel.Source) -> swivel.Result:
    return swivel.distinct(swivel.explode(source, "page", sep=";"), "email", by="page")


def reader(batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(VISITS.schema, batches)


def repeated(times: int) -> pa.RecordBatchReader:
    """Needs the GIL for every batch."""
    return reader(VISITS.to_batches()[0] for _ in range(times))


def through_duckdb(result: swivel.Result) -> pa.Table:
    return duckdb.sql("FROM result").to_arrow_table()


CONSUMERS = [pa.table, pl.DataFrame, pd.DataFrame.from_arrow, through_duckdb]


@pytest.mark.parametrize("consume", CONSUMERS)
@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pa.Table.to_pandas, duckdb.connect().from_arrow])
def test_sources_and_consumers(make: Callable[[pa.Table], swivel.Source], consume: Callable[[object], object]) -> None:
    result = count(make(VISITS))
    for _ in range(2):
        assert pa.table(consume(result)).to_pydict() == COUNTS


@pytest.mark.parametrize("consume", CONSUMERS)
def test_a_reader_is_read_once_whoever_holds_the_gil(consume: Callable[[object], object]) -> None:
    result = swivel.explode(repeated(200), "page", sep=";")
    assert pa.table(consume(result)).num_rows == 1000
    with pytest.raises(swivel.UsageError, match="only once"):
        pa.table(swivel.head(result))


def test_polars_types_are_carried() -> None:
    frame = pl.DataFrame(
        {
            "items": [[1, 2], [3]],
            "category": pl.Series(["x", None], dtype=pl.Categorical),
            "enum": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b", "c"])),
            "nothing": [None, None],
            "money": [decimal.Decimal("1.50"), None],
            "moment": [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC), None],
            "span": [datetime.timedelta(1), None],
            "nested": [{"texts": [LONG, None], "none": None}, None],
            "bytes": [b"\xff" * 20, b""],
        }
    )
    got, want = pl.DataFrame(swivel.explode(frame, "items")), frame.explode("items", empty_as_null=True)
    assert (got.schema, got.to_dicts()) == (want.schema, want.to_dicts())


def test_new_text_is_views_where_the_input_is() -> None:
    plain, views = (pa.table(swivel.unpivot(source, "page")) for source in (VISITS, pl.DataFrame(VISITS)))
    assert (plain["name"].type, views["name"].type) == (pa.string(), pa.string_view())
    assert plain.to_pydict() == views.to_pydict()


def test_an_ordered_dictionary_stays_ordered() -> None:
    table = pa.table(pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True)}))
    assert pa.table(swivel.convert(table)).equals(table)


@pytest.mark.parametrize("seed", range(5))
def test_views_of_every_length(seed: int) -> None:
    draw = random.Random(seed)

    def text() -> str | None:
        return None if draw.random() < 0.1 else "".join(draw.choices("abcdé;", k=draw.randrange(30)))

    frame = pl.DataFrame({"a": [text() for _ in range(20_000)], "b": [text() for _ in range(20_000)]})
    frame = frame[seed:] if seed % 2 else frame.sample(fraction=1, shuffle=True, seed=seed)
    got = pa.table(swivel.explode(frame, "b", sep=";"))
    got.validate(full=True)
    assert pl.DataFrame(got).equals(frame.with_columns(pl.col("b").str.split(";")).explode("b", empty_as_null=True))


def test_no_rows_keep_their_schema() -> None:
    for empty in (VISITS[:0], pl.DataFrame(VISITS).clear(), repeated(0)):
        assert pa.table(count(empty)).to_pydict() == {"page": [], "distinct_email": []}


def test_buffers_outlive_source_and_result() -> None:
    table = pa.table(swivel.gen("trips", 50_000))
    want = table.to_pydict()
    got = pa.table(swivel.convert(pl.DataFrame(table)))
    del table
    gc.collect()
    pa.table(swivel.gen("trips", 50_000, seed=2))
    assert got.to_pydict() == want


def test_an_error_of_the_source_arrives() -> None:
    def failing() -> Iterator[pa.RecordBatch]:
        yield from repeated(100)
        raise RuntimeError("the tape broke")

    with pytest.raises(swivel.DataError, match="the tape broke"):
        pa.table(count(reader(failing())))
    with pytest.raises(OSError, match="the tape broke"):
        pa.table(swivel.convert(reader(failing())))


@pytest.mark.parametrize("consume", CONSUMERS)
def test_a_late_error_in_the_data_arrives(consume: Callable[[object], object]) -> None:
    table = pa.table({"n": [*range(100_000), 2**40]})
    with pytest.raises((ValueError, pl.exceptions.PolarsError, duckdb.Error), match="row 100001"):
        consume(swivel.select(table, cast="n=int32"))


def test_the_gil_is_released(tmp_path: Path) -> None:
    # The run can end only if this thread runs meanwhile.
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        table = pool.submit(lambda: pa.table(swivel.convert(tmp_path / "pipe")))
        (tmp_path / "pipe").write_text("n\n" + "1\n" * 100_000)
        assert table.result().num_rows == 100_000


def test_threads_share_a_result() -> None:
    result = count(VISITS)
    with ThreadPoolExecutor(8) as pool:
        assert all(table.to_pydict() == COUNTS for table in pool.map(pa.table, [result] * 100))


def test_an_interrupt_stops_the_run_and_leaves_no_file(tmp_path: Path) -> None:
    def endless() -> Iterator[pa.RecordBatch]:
        for n in itertools.count():
            if n == 10:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            yield VISITS.to_batches()[0]

    with pytest.raises(KeyboardInterrupt):
        swivel.convert(reader(endless()), tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


def python(code: str) -> str:
    folder = Path(swivel.__file__).parent.parent
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True, timeout=120)


BLOCKED = """
import os, signal, threading, pyarrow as pa, polars as pl, swivel
batch = pa.record_batch({"n": range(100_000)})
blocked = threading.Event()
def batches(count):
    yield from [batch] * count
    blocked.set()
    threading.Event().wait()
def source(count):
    return pa.RecordBatchReader.from_batches(batch.schema, batches(count))
def interrupt():
    blocked.wait()
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
"""


@pytest.mark.parametrize(
    "call",
    [
        "swivel.convert(source(1), folder + '/out.csv')",
        "pa.table(swivel.convert(source(0)))",
        "pa.table(swivel.convert(source(3)))",
        "pl.DataFrame(swivel.convert(source(3)))",
    ],
)
def test_an_interrupt_does_not_wait_for_a_blocked_source(tmp_path: Path, call: str) -> None:
    code = f"""{BLOCKED}
folder = {str(tmp_path)!r}
threading.Thread(target=interrupt).start()
try:
    try:
        {call}
    finally:
        print(end="")
except KeyboardInterrupt:
    print("interrupted", os.listdir(folder))
"""
    assert python(code) == "interrupted []\n"


def test_a_release_does_not_wait_for_a_blocked_source() -> None:
    code = f"""{BLOCKED}
rows = pa.RecordBatchReader.from_stream(swivel.convert(source(1)))
rows.read_next_batch()
blocked.wait()
rows.close()
del rows
print("released")
"""
    assert python(code) == "released\n"


def test_a_relation_is_read_back_on_its_own_connection() -> None:
    code = """
import duckdb, swivel
counts = swivel.group(duckdb.sql("SELECT range % 2 AS k FROM range(300000)"), "k", agg="count()")
print(duckdb.sql("FROM counts ORDER BY k").fetchall())
"""
    assert python(code) == "[(0, 150000), (1, 150000)]\n"


def test_asking_for_the_schema_leaves_no_stale_rows(tmp_path: Path) -> None:
    path, frame = tmp_path / "t.csv", pl.DataFrame({"n": [1]})
    path.write_text("n\n1\n")
    results = [swivel.convert(path), swivel.convert(frame)]
    assert [pa.schema(result).names for result in results] == [["n"], ["n"]]
    path.write_text("n\n2\n")
    frame[0, "n"] = 2
    assert [pa.table(result).to_pydict() for result in results] == [{"n": [2]}, {"n": [2]}]


def test_a_pipe_survives_being_asked_for_its_schema(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    result = swivel.convert(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        pool.submit((tmp_path / "pipe").write_text, "n\n1\n")
        assert pa.schema(result).names == ["n"]
    assert pa.table(result).to_pydict() == {"n": [1]}


def test_python_ends_with_a_stream_half_read() -> None:
    code = """
import itertools, pyarrow as pa, swivel
batch = pa.record_batch({"n": [1]})
rows = pa.RecordBatchReader.from_batches(batch.schema, (batch for _ in itertools.count()))
half = pa.RecordBatchReader.from_stream(swivel.convert(rows))
print(half.read_next_batch().num_rows)
"""
    assert python(code) == "1\n"


def test_a_fork_is_refused() -> None:
    code = """
import os, warnings, swivel
warnings.simplefilter("ignore")
swivel.gen("visits")
if os.fork() == 0:
    try:
        swivel.gen("visits")
    except swivel.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "spawn" in python(code)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_calls_leak_nothing() -> None:
    def rounds(times: int) -> None:
        for _ in range(times):
            table = pa.table({"email": pa.repeat(LONG, 2000), "page": pa.repeat("Auto;Mail", 2000)})
            rows = swivel.explode(table, "page", sep=";")
            assert pa.table(rows).num_rows == 4000
            assert pl.DataFrame(count(table)).height == 2
            rows.__arrow_c_stream__()
            rows.__arrow_c_schema__()
            with pytest.raises(swivel.DataError):
                pa.table(swivel.group(table, agg="sum(page)"))

    def held() -> tuple[tuple[int, int, int], int]:
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return (
            swivel.allocated_bytes(),
            pa.total_allocated_bytes(),
            len(list(Path("/proc/self/fd").iterdir())),
        ), resident

    rounds(100)
    exact, resident = held()
    rounds(1000)
    assert held()[0] == exact
    # A leak of one input or result a round would be 100 MB.
    assert held()[1] - resident < 20 << 20


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary_view()], ids=str)
def test_text_that_no_step_reads_keeps_its_rows(kind: pa.DataType) -> None:
    draw = random.Random(1)
    texts = [None if draw.random() < 0.1 else "é" * draw.randrange(12) for _ in range(80_000)]
    table = pa.table({"n": range(len(texts)), "text": pa.array(texts).cast(kind)})[5:]
    want = table["text"].to_pylist()
    rows = swivel.derive(table, "m = n - 5")
    for result, wanted in [
        (rows, want),
        (rows.filter("m % 3 = 1").select(rename={"n": "k"}), want[1::3]),
        (rows.filter("m >= 0").head(40_000), want[:40_000]),
        (rows.derive("before = lag(m)"), want),
        (rows.sort(desc="m"), want[::-1]),
    ]:
        got = result.to_arrow()
        got.validate(full=True)
        assert (got["text"].type, got["text"].to_pylist()) == (kind, wanted)
