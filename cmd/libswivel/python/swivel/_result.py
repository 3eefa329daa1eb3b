"""Lazy results: a source and the steps of a plan."""

import datetime
import decimal
import json
import os
import pathlib
import tempfile
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, Protocol, SupportsIndex, TypeAlias, cast

from . import _library
from ._signatures import Path


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Source: TypeAlias = ArrowStream | Path | Sequence[Path]
Step: TypeAlias = dict[str, object]


class _Rows:
    """An Arrow source, which all the results made of it share."""

    def __init__(self, source: ArrowStream) -> None:
        self._source = source
        self._used_up = False
        # What has a length can be read again. Arrow's own tables never change.
        self.is_table = isinstance(source, Sized)
        self.may_change = self.is_table and not type(source).__module__.startswith("pyarrow")

    def open(self) -> object:
        # A reader that is at its end looks like an empty table.
        if self._used_up:
            raise _library.UsageError(
                f"the source is a {type(self._source).__name__}, which has been read and can be read only once; "
                "keep it, or the result, as a table"
            )
        self._used_up = hasattr(self._source, "__next__") or hasattr(self._source, "read_next_batch")
        return self._source.__arrow_c_stream__()


class _Snapshot(_Rows):
    """The rows of a DuckDB relation, in a temporary file.

    A query holds the lock of its connection while it reads a result, and a relation needs that lock to run.
    """

    def __init__(self, relation: ArrowStream, step: Step) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="swivel-", dir=cast(str | None, step.get("temp_dir")))
        path = pathlib.Path(self._folder.name, "rows.arrow")
        settings = {name: step.get(name) for name in ("threads", "memory_limit", "temp_dir")}
        then(relation, "convert", {"output": path, **settings})
        super().__init__(then(path, "convert", settings))


class Result:
    """A table that is worked out each time it is read.

    Give it to pyarrow.table, polars.DataFrame, pandas.DataFrame.from_arrow, a DuckDB query or another of
    swivel's functions.
    """

    def __init__(self, rows: _Rows | None, others: list[_Rows], steps: list[Step]) -> None:
        self._rows = rows
        self._others = others
        self._steps = steps
        # A run that was started for its schema serves the next reader, unless a new one could differ.
        self._started: list[object] = []

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        try:
            return self._started.pop()
        except IndexError:
            pass
        return _library.start(_encode(self._steps), *_open(self._rows, self._others))

    def __arrow_c_schema__(self) -> object:
        stream = self.__arrow_c_stream__()
        schema = _library.schema_of(stream)
        if not self._may_change():
            self._started.append(stream)
        return schema

    def __repr__(self) -> str:
        return f"<swivel.Result of {' then '.join(str(step['command']) for step in self._steps)}>"

    def _may_change(self) -> bool:
        """Tells whether the inputs can be read again, and might then hold other rows."""
        lists = [step[key] for step in self._steps for key in ("input", "with") if key in step]
        lists = [item for item in lists if not isinstance(item, dict)]
        paths = [pathlib.Path(str(path)) for item in lists for path in (item if isinstance(item, list) else [item])]
        if any(str(path) == "-" or path.is_fifo() or path.is_char_device() for path in paths):
            return False
        sources = [rows for rows in (self._rows, *self._others) if rows]
        return all(rows.is_table for rows in sources) and (bool(paths) or any(rows.may_change for rows in sources))


def _open(rows: _Rows | None, others: list[_Rows]) -> tuple[object | None, list[object]]:
    return rows.open() if rows else None, [other.open() for other in others]


def call(command: str, arguments: Mapping[str, Any]) -> Result:
    """Is then, for the parameters of a command's function."""
    flags = {**arguments, **arguments["flags"]}
    del flags["flags"]
    if "to" in flags:
        flags["to"] = [Target(path=path, columns=columns) for path, columns in flags["to"].items()]
    return then(flags.pop("source", None), command, flags)


def then(source: Source | None, command: str, flags: Mapping[str, object]) -> Result:
    """Returns source after one more step. A step with an output runs now."""
    rows, others, steps = None, [], []
    other = flags.get("with_")
    if hasattr(other, "__arrow_c_stream__"):
        flags = {**flags, "with_": None}
    step: Step = {name.removesuffix("_"): _plain(value) for name, value in flags.items() if value is not None}
    step["command"] = command
    runs_now = "output" in step or "to" in step
    if isinstance(source, Result) and source._steps[-1]["command"] != "schema":
        rows, others, steps = source._rows, source._others, source._steps
    elif type(source).__name__ == "DuckDBPyRelation" and not runs_now:
        rows = _Snapshot(cast(ArrowStream, source), step)
    elif hasattr(source, "__arrow_c_stream__"):
        rows = _Rows(cast(ArrowStream, source))
    elif isinstance(source, str | os.PathLike):
        step["input"] = os.fspath(source)
    elif isinstance(source, Sequence) and all(isinstance(path, str | os.PathLike) for path in source):
        step["input"] = _plain(source)
    elif command != "gen":
        raise TypeError(f"a source is a path, paths or has __arrow_c_stream__, unlike {type(source).__name__}")
    if hasattr(other, "__arrow_c_stream__"):
        step["with"] = {"stream": len(others)}
        # A connection runs one relation at a time, and the source may be another.
        stream = cast(ArrowStream, other)
        others = [*others, _Snapshot(stream, step) if type(other).__name__ == "DuckDBPyRelation" else _Rows(stream)]

    plan = _encode([*steps, step])
    if not runs_now:
        _library.check(plan)
        return Result(rows, others, [*steps, step])
    _library.run(plan, *_open(rows, others))
    from ._commands import Flags, InputFlags  # That module imports this one.

    # Reading the result must not write the files again.
    output_flags = Flags.__optional_keys__ - InputFlags.__optional_keys__
    step = {name: value for name, value in step.items() if name not in output_flags}
    return Result(rows, others, [*steps, step])


class Target(dict[str, object]):
    """A mapping that stays one in a plan."""


def _plain(value: object) -> object:
    if value is None or isinstance(value, str | bool | int):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float | decimal.Decimal | datetime.date | datetime.time):
        return str(value)
    if isinstance(value, Target):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Mapping):
        return [[_plain(key), _plain(item)] for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item) for item in value]
    if isinstance(value, SupportsIndex):
        return int(value)
    raise TypeError(f"an option cannot be of the type {type(value).__name__}")


def _encode(steps: list[Step]) -> bytes:
    # A lone surrogate, as in a path that is not UTF-8, fails here; escaped, it would name another file.
    return json.dumps(steps, ensure_ascii=False).encode()
