"""The functions, their keywords and their errors."""

import doctest
import inspect
import logging
import re
from pathlib import Path

import pyarrow as pa
import pytest

import swivel
from swivel._result import then

ROOT = Path(__file__).parents[4]
SALES = pa.table({"year": [2024, 2024, 2025], "quarter": ["Q2", "Q1", "Q1"], "sales": [5, 3, 7]})


def columns(result: swivel.Result) -> object:
    table = pa.table(result)
    table.validate(full=True)
    return table.to_pydict()


def test_each_function() -> None:
    assert columns(swivel.explode(pa.table({"a": ["x, y"]}), "a", sep=",", trim=True, as_="b", position="n")) == {
        "b": ["x", "y"],
        "n": [1, 2],
    }
    assert columns(swivel.unpivot(SALES[:1], ["year", "sales"], value_col="v")) == {
        "quarter": ["Q2", "Q2"],
        "name": ["year", "sales"],
        "v": [2024, 5],
    }
    assert columns(swivel.pivot(SALES, "quarter", by="year", agg="sum(sales)", in_={"Q2": "second"}, fill=0)) == {
        "year": [2024, 2025],
        "second": [5, 0],
    }
    assert columns(swivel.pivot(SALES, "year", by=[], agg="count()", in_=[2025, 2024])) == {"2025": [1], "2024": [2]}
    assert columns(swivel.group(SALES, "year", agg={"all": "sum(sales)"})) == {"year": [2024, 2025], "all": [8, 7]}
    assert columns(swivel.distinct(SALES, "year,quarter", as_="n")) == {"n": [3]}
    assert columns(swivel.select(SALES, 3, rename={"sales": "s"}, cast="sales=text")) == {"s": ["5", "3", "7"]}
    assert columns(swivel.head(swivel.filter(SALES, ["sales < 7", "year = 2024"]), 1)) == SALES[:1].to_pydict()
    assert columns(swivel.select(swivel.schema(SALES), "type")) == {"type": ["int64", "text", "int64"]}
    assert pa.table(swivel.gen("visits", 7)).num_rows == 7


def test_lists_and_dicts_are_taken_whole() -> None:
    table = pa.table({"k": ["x=1", None, "x", "x"], "a,b": [1, 2, 3, 4]})
    assert columns(swivel.pivot(table, "k", by=[], agg="count()", in_={None: "none", "x=1": "a=b"})) == {
        "none": [1],
        "a=b": [1],
    }
    assert columns(swivel.pivot(table, "k", by=[], agg="count()", in_=["x=1", None])) == {"x=1": [1], "null": [1]}
    assert columns(swivel.pivot(table, "k", by=[], agg="count()", in_="x=1")) == {"1": [2]}
    renamed = swivel.select(table[:1], 2, cast={"a,b": "text"}, rename={"a,b": "c=d"})
    assert columns(renamed) == {"c=d": ["1"]}
    with pytest.raises(swivel.UsageError, match="cannot hold ="):
        swivel.convert("t.csv", null={"a": "x=y"})


def test_keywords_are_the_flags_of_the_commands() -> None:
    reference = (ROOT / "docs/commands.md").read_text()
    sections = dict(re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", reference, re.M | re.S))
    flags = {title: set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", text, re.M)) for title, text in sections.items()}
    commands = [name for name in swivel.__all__ if name.islower() and name not in ("allocated_bytes", "read")]
    shared = set().union(*(names for title, names in flags.items() if title not in commands)) - {"stats", "explain"}
    assert "delimiter" in shared
    assert {title for title in flags if title.islower()} == set(commands)
    for command in commands:
        function = getattr(swivel, command)
        keywords = set(inspect.signature(function).parameters) - {"source", "table"}
        assert all(f"\n{name}: " in function.__doc__ for name in keywords)
        wanted = flags[command] | shared
        offered = {name.rstrip("_").replace("_", "-") for name in keywords}
        assert offered <= wanted if command == "schema" else offered == wanted
        assert flags[command] <= offered
        for name in keywords - {"output", "with_"}:
            with pytest.raises(swivel.UsageError, match=f"^{name}= cannot be"):
                then(SALES, command, {name: [[]]})


def test_a_chain_from_csv_to_csv_keeps_the_text(tmp_path: Path) -> None:
    (tmp_path / "in.csv").write_text("1.50|a;b\n2.0|c\n")
    rows = swivel.explode(tmp_path / "in.csv", "tag", sep=";", names="price,tag", delimiter="|")
    swivel.convert(swivel.head(rows, 2), tmp_path / "out.csv", write_header=True)
    assert (tmp_path / "out.csv").read_text() == "price,tag\n1.50,a\n1.50,b\n"
    assert columns(rows) == {"price": [1.5, 1.5, 2.0], "tag": ["a", "b", "c"]}


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.parquet", "t.arrow", "t.jsonl", "t.json", "t.xlsx"])
def test_files_round_trip(tmp_path: Path, name: str) -> None:
    swivel.convert(SALES, tmp_path / name)
    assert columns(swivel.convert([tmp_path / name])) == SALES.to_pydict()
    with pytest.raises(swivel.UsageError, match="input"):
        swivel.convert(tmp_path / name, tmp_path / name)


def test_an_output_is_written_once(tmp_path: Path) -> None:
    result = swivel.head(SALES, 1, output=tmp_path / "t.csv", out_delimiter=";")
    assert (tmp_path / "t.csv").read_text() == "year;quarter;sales\n2024;Q2;5\n"
    (tmp_path / "t.csv").unlink()
    assert columns(result) == SALES[:1].to_pydict()
    assert not list(tmp_path.iterdir())


def test_split_writes_all_files_or_none(tmp_path: Path) -> None:
    to = {tmp_path / "a.csv": "quarter", tmp_path / "b.csv": "sales"}
    with pytest.raises(swivel.DataError, match="2024"):
        swivel.split(SALES, "year", to)
    assert not list(tmp_path.iterdir())
    swivel.split(SALES, "year", to, on_conflict="last")
    assert [path.read_text() for path in to] == ["year,quarter\n2024,Q1\n2025,Q1\n", "year,sales\n2024,3\n2025,7\n"]


def test_a_saved_schema_pins_types(tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text("id\nx\n")
    (tmp_path / "b.csv").write_text("id\n1\n")
    swivel.schema(tmp_path / "a.csv", tmp_path / "schema.json")
    assert columns(swivel.convert(tmp_path / "b.csv", schema=tmp_path / "schema.json")) == {"id": ["1"]}


def test_notes_are_logged(caplog: pytest.LogCaptureFixture) -> None:
    with caplog.at_level(logging.WARNING, "swivel"):
        pa.table(swivel.pivot(SALES, "quarter", values="sales", quiet=True))
        assert not caplog.text
        pa.table(swivel.pivot(SALES, "quarter", values="sales"))
    assert "a row for each" in caplog.text


def test_errors(tmp_path: Path) -> None:
    with pytest.raises(swivel.UsageError, match='no option "seperator"'):
        swivel.explode(SALES, "quarter", seperator=";")  # type: ignore[call-arg]
    with pytest.raises(swivel.UsageError, match="no function"):
        swivel.group(SALES, agg="total(sales)")
    with pytest.raises(swivel.UsageError, match="no output"):
        swivel.head(SALES, compression="zstd")
    with pytest.raises(TypeError, match="unlike this int"):
        swivel.head(5)  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="put it in a list"):
        swivel.head({"name": "Ann"})
    with pytest.raises(swivel.UsageError, match="not a file"):
        pa.table(swivel.head(SALES, delimiter=";"))
    with pytest.raises(swivel.UsageError, match='"sale"'):
        pa.table(swivel.distinct(SALES, "sale"))
    with pytest.raises(swivel.DataError, match='row 1, column "quarter"'):
        pa.table(swivel.group(SALES, agg="sum(quarter)"))
    with pytest.raises(swivel.DataError, match="record batches"):
        pa.table(swivel.head(pa.chunked_array([[1]])))
    with pytest.raises(FileNotFoundError, match="absent"):
        pa.table(swivel.head(tmp_path / "absent.csv"))


def test_input_keywords_of_all_steps_hold(tmp_path: Path) -> None:
    path = tmp_path / "in.csv"
    path.write_text("id,tags,n\n1,2;gone,-9\n")
    rows = swivel.read(path, type={"id": "text"}, null="-9")
    assert columns(rows.explode("tags", sep=";", type={"tags": "text"}, null="gone")) == {
        "id": ["1", "1"],
        "tags": ["2", None],
        "n": [None, None],
    }


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("convert", {"select": []}),
        ("select", {"columns": [], "drop": "year"}),
        ("flatten", {"columns": []}),
        ("unique", {"by": []}),
        ("unpivot", {"columns": [], "keep": "quarter"}),
        ("unpivot", {"columns": "sales", "keep": []}),
        ("join", {"with_": SALES, "on": "sales", "columns": []}),
        ("pivot", {"on": "quarter", "agg": "count()", "in_": []}),
        ("pivot", {"on": "quarter", "agg": "count()", "in_": {}}),
        ("unpivot", {"keep": "year", "in_": []}),
        ("convert", {"names": []}),
    ],
)
def test_no_columns_are_not_all_columns(command: str, flags: dict[str, object]) -> None:
    with pytest.raises(swivel.UsageError, match="at least one column"):
        then(SALES, command, flags)


def test_the_names_in_a_dict_are_taken_whole() -> None:
    assert columns(swivel.derive({"y": [1]}, {"x=y": "1", 'a "b"': "y + 1"})) == {"y": [1], "x=y": [1], 'a "b"': [2]}
    names = ["a,b", '"c"', "d=f(x)"]
    assert swivel.group({"y": [1]}, agg=dict.fromkeys(names, "count()")).schema.names == names


def test_a_set_has_one_order() -> None:
    names = list("abcdefgh")
    assert swivel.select({name: [1] for name in names}, set(names)).schema.names == names  # type: ignore[arg-type]


def test_none_is_no_path_and_no_word() -> None:
    with pytest.raises(TypeError, match="NoneType"):
        swivel.read(SALES).write(None)  # type: ignore[arg-type]
    with pytest.raises(swivel.UsageError, match="cannot be null"):
        swivel.read("in.csv", null={"year": None})  # type: ignore[dict-item]


def test_a_preview_has_the_empty_rows_of_its_result(tmp_path: Path) -> None:
    path = tmp_path / "in.csv"
    path.write_text("a,b\n1,2\n,\n3,4\n")
    rows = swivel.read(path)
    assert columns(rows) == {"a": [1, None, 3], "b": [2, None, 4]}
    assert repr(rows).split() == ["a", "b", "1", "2", "null", "null", "3", "4", "(3", "rows)"]


def test_messages_name_keywords(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    with pytest.raises(swivel.UsageError, match=r"its items with sep=$"):
        pa.table(swivel.explode(SALES, "quarter"))
    with pytest.raises(swivel.UsageError, match=r'^by=: there is no column "--by"'):
        pa.table(swivel.group(SALES, "--by", agg="count()"))
    with pytest.raises(swivel.UsageError, match=r"did you mean as_=\?"):
        swivel.explode(SALES, "quarter", az="a")  # type: ignore[call-arg]
    path = tmp_path / "a --skip b.csv"
    path.write_text("a,b\n1,2\n3,4\n5\n6,7\n")
    with pytest.raises(swivel.DataError, match=r"a --skip b\.csv.*pad_rows=True.*bad_rows="):
        swivel.convert(path, tmp_path / "out.csv")
    pa.table(swivel.pivot(SALES, "quarter", values="sales"))
    assert "by= chooses other keys" in caplog.text


def examples(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_manual(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    session = "\n".join(examples("python.md", "pycon"))
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "python.md", None, 0))
    assert outcome.attempted
    assert not outcome.failed
    for language, path in {"go": "kernels/registry/example_test.go", "c": "cmd/libswivel/testdata/test.c"}.items():
        (code,) = examples("plugin.md", language)
        assert " ".join(code.split()) in " ".join((ROOT / path).read_text().split())
