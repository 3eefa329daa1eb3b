"""What pandas and Polars say of their columns stays true."""

from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swivel

BIG = 2**53 + 1


def frame() -> pd.DataFrame:
    return pd.DataFrame(
        {
            "k": ["a;b", "c", "d", "e"],
            "x": [1, 2, 3, 4],
            "big": pd.array([BIG, None, 1, 2], dtype="Int64"),
            "level": pd.Categorical(["mid", "high", "low", "mid"], ["low", "mid", "high", "top"], ordered=True),
        }
    )


def sources(data: pd.DataFrame, folder: Path) -> list[str | pd.DataFrame]:
    data.to_parquet(folder / "in.parquet")
    with pa.ipc.new_file(folder / "in.arrow", pa.table(data).schema) as writer:
        writer.write_table(pa.table(data))
    return [str(folder / "in.parquet"), str(folder / "in.arrow"), data]


def test_ordered_categories(tmp_path: Path) -> None:
    enum = pl.DataFrame(
        {"x": [1, 2, 3, 4], "level": pl.Series(frame().level.tolist(), dtype=pl.Enum(["low", "mid", "high"]))}
    )
    enum.write_parquet(tmp_path / "enum.parquet")
    for source in [*sources(frame(), tmp_path), enum, str(tmp_path / "enum.parquet")]:
        extremes = swivel.group(source, agg="min(level),max(level)")
        assert pa.table(extremes).to_pylist() == [{"min_level": "low", "max_level": "high"}]
        assert pa.table(swivel.filter(source, "level >= mid"))["x"].to_pylist() == [1, 2, 4]
        assert pa.table(swivel.pivot(source, "level", by="x", agg="count()")).column_names == [
            "x",
            "low",
            "mid",
            "high",
        ]


def test_an_unnamed_index_is_no_data(tmp_path: Path) -> None:
    for source in sources(frame().loc[[0, 1, 3], ["k", "x"]], tmp_path):
        assert pa.table(swivel.unpivot(source, keep="k"))["value"].to_pylist() == [1, 2, 4]
        assert pa.table(swivel.pivot(source, "k", agg="sum(x)")).num_rows == 1
        assert pa.table(swivel.filter(source, "x > 1")).to_pandas().index.tolist() == [1, 3]


def test_a_named_range_is_kept(tmp_path: Path) -> None:
    for source in sources(frame().set_axis(pd.RangeIndex(10, 50, 10, name="id")), tmp_path):
        assert pa.table(swivel.filter(source, "x > 2")).to_pandas().index.equals(pd.Index([30, 40], name="id"))
        assert pa.table(swivel.group(source, agg="sum(id)"))["sum_id"].to_pylist() == [100]


def test_nullable_integers_stay_exact(tmp_path: Path) -> None:
    for source in sources(frame(), tmp_path):
        swivel.convert(swivel.explode(source, "k", sep=";"), tmp_path / "out.parquet")
        assert pd.read_parquet(tmp_path / "out.parquet").big.tolist() == [BIG, BIG, pd.NA, 1, 2]


def test_two_inputs(tmp_path: Path) -> None:
    paths = [str(tmp_path / "a.parquet"), str(tmp_path / "b.parquet")]
    for path, categories in zip(paths, [["b", "a"], ["b", "a", "c"]], strict=True):
        pl.DataFrame({"e": pl.Series(categories, dtype=pl.Enum(categories))}).write_parquet(path)
    swivel.convert(paths, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["e"].to_list() == ["b", "a", "b", "a", "c"]
    assert pa.table(swivel.group(paths, agg="min(e)"))["min_e"].to_pylist() == ["b"]
    for path, unit in zip(paths, "MD", strict=True):
        pd.DataFrame({"p": pd.period_range("2020-01", periods=2, freq=unit)}).to_parquet(path)
    with pytest.raises(swivel.DataError, match="does not mean the same"):
        swivel.convert(paths, tmp_path / "out.parquet")


def test_aggregates_have_no_field_id(tmp_path: Path) -> None:
    fields = [
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": number}) for name, number in [("a", "1"), ("b", "2")]
    ]
    pq.write_table(pa.table([[1], [2]], schema=pa.schema(fields)), tmp_path / "in.parquet")
    swivel.group(tmp_path / "in.parquet", by="a", agg="min(b),max(b)", output=tmp_path / "out.parquet")
    assert [field.metadata for field in pq.read_schema(tmp_path / "out.parquet")] == [
        {b"PARQUET:field_id": b"1"},
        None,
        None,
    ]
