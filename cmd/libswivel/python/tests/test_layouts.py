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
