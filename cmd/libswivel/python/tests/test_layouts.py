"""Arrow layouts that few producers make: empty buffers, unions and runs."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import swivel


@pytest.mark.parametrize("item", [pa.string(), pa.large_string(), pa.binary(), pa.list_(pa.string())], ids=str)
def test_an_empty_child_needs_no_offsets(item: pa.DataType) -> None:
    # As from Spark: a buffer of no bytes, at an address that holds something else.
    nothing = pa.py_buffer(b"\xff" * 64).slice(0, 0)
    if pa.types.is_list(item):
        strings = pa.Array.from_buffers(pa.string(), 0, [None, nothing, nothing])
        items = pa.Array.from_buffers(item, 0, [None, nothing], children=[strings])
    else:
        items = pa.Array.from_buffers(item, 0, [None, nothing, nothing])
    table = pa.table({"tags": pa.ListArray.from_arrays([0, 0, 0], items)})
    assert pa.table(swivel.convert(table))["tags"].to_pylist() == [[], []]
    assert pa.table(swivel.explode(table, "tags"))["tags"].to_pylist() == [None, None]


def test_unions_and_runs_are_carried() -> None:
    codes, members = pa.array([0, 1, 1], pa.int8()), [pa.array([1, 2, 3]), pa.array(["x", None, "z"])]
    table = pa.table(
        {
            "page": ["a;b", "c", "d"],
            "dense": pa.UnionArray.from_dense(codes, pa.array([2, 0, 1], pa.int32()), members),
            "sparse": pa.UnionArray.from_sparse(codes, members),
            "runs": pc.run_end_encode(pa.array(["p", "p", None])),
        }
    )
    result = pa.table(swivel.explode(table, "page", sep=";"))
    result.validate(full=True)
    assert result.schema.types == table.schema.types
    assert result.to_pydict() == {
        "page": ["a", "b", "c", "d"],
        "dense": [3, 3, "x", None],
        "sparse": [1, 1, None, "z"],
        "runs": ["p", "p", "p", None],
    }


def test_runs_are_keys_and_values() -> None:
    table = pa.table({"key": pc.run_end_encode([1, 1, 2, 2]), "text": pc.run_end_encode(["a", "b", "b", "c"])})
    result = pa.table(swivel.group(table.slice(1), by="key", agg="max(text)"))
    assert result.to_pydict() == {"key": [1, 2], "max_text": ["b", "c"]}


def test_every_layout_survives_being_shared_in_slices() -> None:
    n = 70_000
    numbers = pa.array([None if i % 7 == 0 else i for i in range(n)])
    texts, codes = numbers.cast(pa.string()), pa.array([i % 2 for i in range(n)], pa.int8())
    offsets = pa.array(range(n + 1), pa.int32())
    structs = pa.StructArray.from_arrays([numbers, texts], ["a", "b"], mask=pc.equal(codes, 1))
    columns = {
        "numbers": numbers,
        "flags": pc.greater(numbers, 9),
        "texts": texts,
        "views": texts.cast(pa.string_view()),
        "codes": texts.dictionary_encode(),
        "structs": structs,
        "lists": pa.ListArray.from_arrays(offsets, structs),
        "lists of a slice": pa.ListArray.from_arrays(offsets, pa.concat_arrays([structs, structs])[5:]),
        "fixed": pa.FixedSizeListArray.from_arrays(numbers, 1),
        "maps": pa.MapArray.from_arrays(offsets, codes, texts),
        "dense": pa.UnionArray.from_dense(codes, offsets[:n], [numbers, texts]),
        "sparse": pa.UnionArray.from_sparse(codes, [numbers, texts]),
        "runs": pc.run_end_encode(codes),
        "runs of structs": pa.RunEndEncodedArray.from_arrays(
            offsets[1:], pa.concat_arrays([structs, structs])[5 : n + 5]
        ),
        "nothing": pa.nulls(n),
    }
    table = pa.table(columns)[3:]
    result = swivel.read(table).to_arrow()
    result.validate(full=True)
    assert [name for name in columns if result[name].to_pylist() != table[name].to_pylist()] == []


def test_a_filter_takes_text_that_it_has_not_read() -> None:
    n = 140_000
    numbers = pa.array(range(n))
    texts = pa.array([None if i % 7 == 0 else "x" * (i % 40) for i in range(n)])
    full = numbers.cast(pa.string())
    columns = {
        "n": numbers,
        "texts": texts,
        "binary": texts.cast(pa.binary()),
        "large": texts.cast(pa.large_string()),
        "views": texts.cast(pa.string_view()),
        "hidden": pa.Array.from_buffers(pa.string(), n, [texts.buffers()[0], *full.buffers()[1:]]),
    }
    table = pa.table(columns)[3:]
    result = swivel.filter(table, "n % 3 = 0").to_arrow()
    result.validate(full=True)
    assert [name for name in columns if result[name].to_pylist() != table[name].to_pylist()[::3]] == []
    # The text under a null does not reach the result.
    assert sum(chunk.buffers()[2].size for chunk in result["hidden"].chunks) == len(
        "".join(result["hidden"].drop_null().to_pylist())
    )
