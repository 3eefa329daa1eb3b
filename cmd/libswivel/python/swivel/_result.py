"""Lazy results: a source and the steps of a plan."""

import datetime
import decimal
import json
import os
from collections.abc import Iterable, Mapping, Sequence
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

    def open(self) -> object:
        # A reader that is at its end looks like an empty table.
        if self._used_up:
            raise _library.UsageError(
                f"the source is a {type(self._source).__name__}, which has been read and can be read only once; "
                "keep it, or the result, as a table"
            )
        self._used_up = hasattr(self._source, "__next__") or hasattr(self._source, "read_next_batch")
        return self._source.__arrow_c_stream__()


class Result:
    """A table that is worked out each time it is read.

    Give it to pyarrow.table, polars.DataFrame, pandas.DataFrame.from_arrow, a DuckDB query or another of
    swivel's functions.
    """

    def __init__(self, rows: _Rows | None, steps: list[Step]) -> None:
        self._rows = rows
        self._steps = steps
        # A run that was started for its schema serves the next reader.
        self._started: list[object] = []

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        try:
            return self._started.pop()
        except IndexError:
            pass
        return _library.start(_encode(self._steps), self._open())

    def __arrow_c_schema__(self) -> object:
        stream = self.__arrow_c_stream__()
        schema = _library.schema_of(stream)
        self._started.append(stream)
        return schema

    def __repr__(self) -> str:
        return f"<swivel.Result of {' then '.join(str(step['command']) for step in self._steps)}>"

    def _open(self) -> object | None:
        return self._rows.open() if self._rows else None


def call(command: str, arguments: Mapping[str, Any]) -> Result:
    """Is then, for the parameters of a command's function."""
    flags = {**arguments, **arguments["flags"]}
    del flags["flags"]
    if "to" in flags:
        flags["to"] = [Target(path=path, columns=columns) for path, columns in flags["to"].items()]
    return then(flags.pop("source", None), command, flags)


def then(source: Source | None, command: str, flags: Mapping[str, object]) -> Result:
    """Returns source after one more step. A step with an output runs now."""
    rows, steps = None, []
    step: Step = {name.removesuffix("_"): _plain(value) for name, value in flags.items() if value is not None}
    step["command"] = command
    if isinstance(source, Result) and source._steps[-1]["command"] != "schema":
        rows, steps = source._rows, source._steps
    elif hasattr(source, "__arrow_c_stream__"):
        rows = _Rows(cast(ArrowStream, source))
    elif isinstance(source, str | os.PathLike):
        step["input"] = os.fspath(source)
    elif isinstance(source, Sequence) and all(isinstance(path, str | os.PathLike) for path in source):
        step["input"] = _plain(source)
    elif command != "gen":
        raise TypeError(f"a source is a path, paths or has __arrow_c_stream__, unlike {type(source).__name__}")

    plan = _encode([*steps, step])
    if "output" not in step and command != "split":
        _library.check(plan)
        return Result(rows, [*steps, step])
    _library.write(plan, rows.open() if rows else None)
    from ._commands import Flags, InputFlags  # That module imports this one.

    # Reading the result must not write the files again.
    output_flags = Flags.__optional_keys__ - InputFlags.__optional_keys__
    step = {name: value for name, value in step.items() if name not in output_flags}
    return Result(rows, [*steps, step])


class Target(dict[str, object]):
    """A mapping that stays one in a plan."""


def _plain(value: object) -> object:
    if isinstance(value, str | bool | int):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float | decimal.Decimal | datetime.date | datetime.time):
        return str(value)
    if isinstance(value, Target):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item) for item in value]
    if isinstance(value, SupportsIndex):
        return int(value)
    if value is None:
        return "null"
    raise TypeError(f"an option cannot be of the type {type(value).__name__}")


def _encode(steps: list[Step]) -> bytes:
    # A lone surrogate, as in a path that is not UTF-8, fails here; escaped, it would name another file.
    return json.dumps(steps, ensure_ascii=False).encode()
