"""The methods of a result, its previews, and the sources that are not streams."""

import functools
import gc
import http.server
import inspect
import os
import pydoc
import subprocess
import sys
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import swivel

VISITS = {"email": ["ann", "bob"], "page": ["Auto;Mail", "Auto"]}
COUNTS = {"page": ["Auto", "Mail"], "distinct_email": [2, 1]}


def count(source: swivel.Source) -> swivel.Result:
    return swivel.read(source).explode("page", sep=";").distinct("email", by="page")


@pytest.mark.parametrize("make", [dict, pl.LazyFrame, pa.table])
def test_a_chain_ends_in_any_table(make: Any, tmp_path: Path) -> None:
    result = count(make(VISITS))
    assert result.schema.names == list(COUNTS)
    assert result.to_arrow().to_pydict() == COUNTS
    assert result.to_polars().to_dict(as_series=False) == COUNTS
    assert result.to_pandas().to_dict("list") == COUNTS
    result.write(tmp_path / "out.csv", out_delimiter=";")
    assert (tmp_path / "out.csv").read_text() == "page;distinct_email\nAuto;2\nMail;1\n"
    joined = swivel.read({"email": ["bob"]}).join(make(VISITS), "email")
    assert joined.to_arrow().to_pylist() == [{"email": "bob", "page": "Auto"}]


def test_each_command_is_a_method_with_its_keywords() -> None:
    result = swivel.read(VISITS)
    for name in set(filter(str.islower, swivel.__all__)) - {"allocated_bytes", "gen", "read", "schema"}:
        function, method = getattr(swivel, name), getattr(result, name)
        assert list(inspect.signature(method).parameters) == list(inspect.signature(function).parameters)[1:]
        assert typing.get_type_hints(function)["source"] == swivel.Source
    page = pydoc.plain(pydoc.render_doc(result.explode))
    assert "sep: what separates the items of text" in page
    assert "memory_limit: the most memory" in page
    assert {"path", "compression"} <= set(inspect.signature(result.write).parameters)
    # mypy fails if one of these has no error to ignore.
    with pytest.raises(TypeError, match="columns"):
        result.explode()  # type: ignore[call-arg]
    with pytest.raises(swivel.UsageError, match="sorted or first-seen"):
        result.pivot("page", agg="count()", column_order="any")  # type: ignore[arg-type]


def test_integers_beside_nulls_stay_exact_in_pandas() -> None:
    frame = swivel.read({"n": [2**53 + 1, None], "u": pa.array([1, None], pa.uint8()), "m": [1, 2]}).to_pandas()
    assert list(map(str, frame.dtypes)) == ["Int64", "UInt8", "int64"]
    assert int(frame["n"][0]) == 2**53 + 1


@pytest.mark.parametrize("method", ["to_arrow", "to_polars", "to_pandas"])
def test_a_late_error_is_a_data_error(method: str) -> None:
    with pytest.raises(swivel.DataError, match="row 100001"):
        getattr(swivel.select({"n": [*range(100_000), 2**40]}, cast="n=int32"), method)()


def test_the_preview_as_text(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("COLUMNS", "24")
    result = swivel.read(
        {"name": ["東京", "a\x1b[2J\n", "", None], "n": [5, 1200, None, 1], "cut": ["long enough"] * 4}
    )
    assert repr(result).splitlines() == [
        "name           n",
        "東京           5",
        "a\\x1b[2J\\n  1200",
        '""          null',
        "null           1",
        "(4 rows; 2 of 3 columns)",
    ]
    assert repr(swivel.read({"n": range(99)})).splitlines()[-2:] == ["9", "(the first 10 rows)"]
    assert repr(result.head(0)) == "name  n  cut\n(0 rows)"
    assert "absent" in repr(swivel.read("absent\n.csv"))


def test_the_preview_as_html_is_escaped() -> None:
    result = swivel.read({"<b>": ["<script>&\u202e"]})
    assert "<th>&lt;b&gt;</th>" in result._repr_html_()
    assert "<td>&lt;script&gt;&amp;\\u202e</td>" in result._repr_html_()
    assert result._repr_mimebundle_() == {"text/plain": repr(result), "text/html": result._repr_html_()}
    assert "<i>" not in result.select("<i>")._repr_html_()


def test_a_preview_reads_little_and_writes_nothing(tmp_path: Path) -> None:
    (tmp_path / "in.csv").write_text("a,b\n1,2\n3,4\n5\n" + "1.50,x\n" * 1_000_000 + '"unclosed')
    assert "1.50" in repr(swivel.read(tmp_path / "in.csv", bad_rows=tmp_path / "bad.csv"))
    written = swivel.head(VISITS, output=tmp_path / "out.csv")
    (tmp_path / "out.csv").unlink()
    assert "ann" in repr(written)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
    assert "first 10 rows" in repr(swivel.gen("visits", 10**15).explode("page", sep=";"))


def test_a_reader_outlasts_being_looked_at() -> None:
    table = pa.table(VISITS)
    result = count(pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches())))
    assert "only once" in repr(result)
    assert "only once" in repr(swivel.join(VISITS, result, "page"))
    assert "explode" in result.explain()
    assert result.schema.names == list(COUNTS)
    assert result.head(1).to_arrow().to_pylist() == [{"page": "Auto", "distinct_email": 2}]


def test_a_pipe_outlasts_being_looked_at(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    result = swivel.read(tmp_path / "pipe")
    assert "only once" in result._repr_html_()
    with pytest.raises(swivel.UsageError, match="pipe"):
        result.explain()
    with ThreadPoolExecutor() as pool:
        pool.submit((tmp_path / "pipe").write_text, "n\n1\n")
        assert result.to_arrow().to_pydict() == {"n": [1]}


def test_explain_shows_the_plan(tmp_path: Path) -> None:
    swivel.read(VISITS).write(tmp_path / "visits.parquet")
    text = swivel.read(tmp_path / "visits.parquet").select("page").explain()
    assert text.startswith("1. scan\n")
    assert "skips email" in text
    assert "to the caller" in text


@pytest.mark.parametrize("make", [dict, pa.table, pl.DataFrame, pl.LazyFrame, pd.DataFrame, "relation"])
def test_the_items_of_a_table_are_typed_like_those_of_a_file(make: Any) -> None:
    columns = {"ids": ["1;2"] * 50_000 + ["2.5"]}
    source = duckdb.from_arrow(pa.table(columns)) if make == "relation" else make(columns)
    assert swivel.explode(source, "ids", sep=";").to_arrow()["ids"].to_pylist() == [1, 2] * 50_000 + [2.5]
    assert swivel.explode(source, "ids", sep=";", all_text=True).to_arrow()["ids"][0].as_py() == "1"


def test_options_for_text_hold_for_the_parts_of_a_table_alone() -> None:
    table = pa.table({"cell": ["01/02/2024 7"], "n": [1]})
    parts = swivel.separate(table, "cell", sep=" ", into="day,k", date_format="dmy", type={"k": "int8"})
    assert [str(column[0]) for column in parts.to_arrow().columns] == ["2024-02-01", "7", "1"]
    assert parts.schema.field("k").type == pa.int8()
    assert swivel.separate(table.to_reader(), "cell", sep=" ", into="day,k").schema.field("k").type == pa.string()
    with pytest.raises(swivel.UsageError, match="not a file"):
        swivel.read(table, null="NA").to_arrow()
    with pytest.raises(swivel.UsageError, match='"n"'):
        swivel.separate(table, "cell", sep=" ", into="day,k", type={"n": "int8"}).to_arrow()


def test_unchanged_columns_share_only_buffers_that_cannot_change() -> None:
    table = pa.table({"n": range(100_000)})
    assert (
        swivel.derive(table, "m=n+1").to_arrow()["n"].chunk(0).buffers()[1].address
        == table["n"].chunk(0).buffers()[1].address
    )
    for frame in (table.to_pandas().copy(), pl.DataFrame({"n": range(100_000)})):
        before = swivel.read(frame).to_arrow()
        (frame.loc if isinstance(frame, pd.DataFrame) else frame)[0, "n"] = 7
        assert before.equals(table)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, lambda frame: pa.table(frame).to_reader(700)])
def test_unpivot_by_column_is_that_of_polars(make: Any) -> None:
    frame = swivel.gen("wide", 40_000).to_polars().with_columns(pl.exclude("id", "site").cast(pl.Float64))
    got = swivel.unpivot(make(frame), keep="id,site", name_col="variable", by_column=True)
    table = got.to_arrow()
    table.validate(full=True)
    assert pl.DataFrame(table).equals(frame.unpivot(index=["id", "site"]))


def test_a_large_ordered_dictionary_is_copied_once() -> None:
    names = [f"name {n}" for n in reversed(range(400_000))]
    table = pa.table({"name": pa.DictionaryArray.from_arrays(range(400_000), names, ordered=True), "n": range(400_000)})
    gc.collect()
    allocated = swivel.allocated_bytes()
    chunks = swivel.filter(table, "n % 2 = 0").to_arrow()["name"].chunks
    assert len(chunks) > 1
    assert len({chunk.dictionary.buffers()[2].address for chunk in chunks}) == 1
    assert [name for chunk in chunks for name in chunk.to_pylist()] == names[::2]
    del chunks
    assert swivel.allocated_bytes() == allocated


@pytest.mark.parametrize("url", ["s3://bucket//a b/../t.parquet", "http://127.0.0.1/t.csv?key=a//b&" + "x" * 5000])
def test_a_url_is_passed_on_as_it_is(url: str) -> None:
    result = swivel.read(url).join([url], "id")
    assert result._paths() == [url, url]
    assert not result._is_once()


def test_a_file_on_a_server(tmp_path: Path) -> None:
    swivel.read(VISITS).write(tmp_path / "visits.csv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = count(f"http://127.0.0.1:{server.server_port}/visits.csv")
        assert "Auto" in repr(result)
        assert result.to_arrow().to_pydict() == COUNTS
        server.shutdown()


def test_a_run_sees_the_environment_as_it_is_then(tmp_path: Path) -> None:
    for name in ("start", "first", "second"):
        (tmp_path / name / "bucket").mkdir(parents=True)
        (tmp_path / name / "bucket" / "t.csv").write_text(f"{name}\n1\n")
    code = """if True:
        import os, sys, swivel
        for name in ("first", "second", None):
            if name:
                os.environ["AWS_ENDPOINT_URL_S3"] = f"{sys.argv[1]}/{name}"
            else:
                del os.environ["AWS_ENDPOINT_URL_S3"]
            print(swivel.read("s3://bucket/t.csv").schema.names[0])"""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        # Whatever the library sees, it reaches only this server.
        environment = {"AWS_ENDPOINT_URL": f"{url}/start", "AWS_REGION": "us-east-1", "HOME": str(tmp_path)}
        folder = Path(swivel.__file__).parent.parent
        output = subprocess.check_output([sys.executable, "-c", code, url], cwd=folder, env=environment, text=True)
        server.shutdown()
    assert output.split() == ["first", "second", "start"]


def test_importing_loads_no_other_package() -> None:
    code = "import sys, swivel; print({'pyarrow', 'polars', 'pyspark'} & set(sys.modules), swivel.spark.__name__)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(swivel.__file__).parent.parent, text=True)
    assert output == "set() swivel.spark\n"
