"""The right side of a join may be any source."""

from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import swivel

LEFT = pa.table({"id": [2, 7, 1]})
RIGHT: Any = pa.table({"key": [1, 2], "name": ["Ann", "Bob"]})
JOINED = {"id": [2, 7, 1], "name": ["Bob", None, "Ann"]}


def test_each_kind_of_right_side(tmp_path: Path) -> None:
    path = tmp_path / "right.csv"
    swivel.convert(RIGHT, path)
    sides: list[Any] = [path, [path], RIGHT, RIGHT.to_reader(), pl.DataFrame(RIGHT), RIGHT.to_pandas()]
    for right in [*sides, swivel.head(RIGHT, 5), duckdb.from_arrow(RIGHT)]:
        assert pa.table(swivel.join(LEFT, right, {"id": "key"})).to_pydict() == JOINED


def test_files_that_are_only_read_join_as_their_paths_do(tmp_path: Path) -> None:
    left, right, out = tmp_path / "left.csv", tmp_path / "right.csv", tmp_path / "out.csv"
    left.write_text("id,n\n007,1\n7,2\n")
    right.write_text("7,3.50\n")
    prices = swivel.read(right, names=["id", "price"])
    for joined in (swivel.join(left, prices, "id"), swivel.read(left).join(prices, "id")):
        joined.write(out)
        assert out.read_text() == "id,n,price\n007,1,\n7,2,3.50\n"
        with pytest.raises(swivel.UsageError, match="also the input"):
            joined.write(right)
    with pytest.raises(swivel.UsageError, match="names= says how to read files"):
        swivel.join(left, prices, "id", names=["id", "cost"])


def test_no_output_replaces_a_file_behind_a_stream(tmp_path: Path) -> None:
    left, right, saved = tmp_path / "left.csv", tmp_path / "right.csv", tmp_path / "saved.json"
    left.write_text("id,n\n1,2\n")
    right.write_text("id,price\n1,3\n9,4\n")
    swivel.schema(right, output=saved)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    stepped = swivel.read(right).head(5)
    nested = swivel.join({"id": [1]}, stepped, "id")
    for path, side in [
        (right, stepped),
        (right, nested),
        (right, swivel.head(tmp_path / "r*.csv", 5)),
        (saved, swivel.head(right, 5, schema=saved)),
    ]:
        with pytest.raises(swivel.UsageError, match="also the input"):
            swivel.join(left, side, "id", output=path)
        with pytest.raises(swivel.UsageError, match="also the input"):
            swivel.join(left, side, "id").head(1).write(path)
    with pytest.raises(swivel.UsageError, match="also the input"):
        swivel.read(left, bad_rows=right).join(stepped, "id")
    with pytest.raises(swivel.UsageError, match="also the input"):
        swivel.join(left, swivel.head(right, 5, bad_rows=left), "id", output=tmp_path / "out.csv")
    with pytest.raises(swivel.UsageError, match="also the input"):
        swivel.schema(right).write(right)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    swivel.join(left, nested, "id").write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,n,price\n1,2,3\n"


def test_a_chain_has_a_stream_for_each_join(tmp_path: Path) -> None:
    ages: Any = pa.table({"name": ["Bob"], "age": [40]})
    result = swivel.join(swivel.join(LEFT, RIGHT, "id=key"), ages, "name", how="inner", output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,name,age\n2,Bob,40\n"
    assert pa.table(result).to_pylist() == [{"id": 2, "name": "Bob", "age": 40}]


def test_two_relations_of_one_connection(tmp_path: Path) -> None:
    connection = duckdb.connect()
    right: Any = connection.sql("select range as id, -range as n from range(3)")
    swivel.join(connection.sql("select 2 as id"), right, "id", output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,n\n2,-2\n"


def test_a_reader_outlasts_a_wrong_guess_at_the_left_types(tmp_path: Path) -> None:
    half = "1,7\n" * 400_000
    (tmp_path / "left.csv").write_text(f"key,n\n{half}{half[:1236]}2,0.5\n{half}")
    swivel.join(tmp_path / "left.csv", RIGHT.to_reader(), "key", output=tmp_path / "out.parquet")
    joined = pl.read_parquet(tmp_path / "out.parquet")
    assert joined.filter(pl.col("n") < 1).rows() == [(2, 0.5, "Bob")]
    assert joined["name"].null_count() == 0


def test_categories_keep_their_order() -> None:
    sizes = pd.Categorical(["large", "small"], ["small", "medium", "large"], ordered=True)
    right: Any = pd.DataFrame({"id": [1, 2], "size": sizes})
    joined = pa.table(swivel.join(LEFT, right, "id")).to_pandas()["size"]
    assert joined.dtype == sizes.dtype
    assert list(joined.cat.codes) == [0, -1, 2]


def test_errors() -> None:
    with pytest.raises(swivel.UsageError, match="delimiter= says how to read files"):
        swivel.join(LEFT, RIGHT, "id=key", delimiter=";")
    twice: Any = pa.concat_tables([RIGHT, RIGHT])
    with pytest.raises(swivel.DataError, match="many=True"):
        pa.table(swivel.join(LEFT, twice, "id=key"))
    once = swivel.join(LEFT, RIGHT.to_reader(), "id=key")
    pa.table(once)
    with pytest.raises(swivel.UsageError, match="only once"):
        pa.table(once)
