"""Lazy results: a source and the steps of a plan."""

import contextlib
import datetime
import decimal
import json
import os
import pathlib
import stat
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, TypeVar, cast

from . import _commands, _library, _preview
from ._sources import Rows, Source, require, rows_of

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

__all__ = ["Result", "Source", "call", "then"]

Step: TypeAlias = dict[str, object]
_Table = TypeVar("_Table")
_READING = _commands.InputFlags.__optional_keys__ - _commands.RunFlags.__optional_keys__
_WRITING = _commands.Flags.__optional_keys__ - _commands.InputFlags.__optional_keys__


class Result(_commands.Steps):
    """A table that is worked out each time it is read.

    Its methods add a step, or read it. pyarrow.table, polars.DataFrame, pandas.DataFrame.from_arrow and
    DuckDB's queries also take it as it is.
    """

    def __init__(self, rows: Rows | None, others: list[Rows], steps: list[Step]) -> None:
        self._rows = rows
        self._others = others
        self._steps = steps
        # A run that was started for its schema serves the next reader, unless a new one could differ.
        self._started: list[object] = []

    @property
    def schema(self) -> "pyarrow.Schema":
        """The names and types of the columns. Finding them may take reading the input, as for CSV or a pivot."""
        return require("pyarrow", "schema").schema(self)

    def to_arrow(self) -> "pyarrow.Table":
        """Run the steps, and return the rows as a pyarrow table."""
        return self._collect(require("pyarrow", "to_arrow").table)

    def to_polars(self) -> "polars.DataFrame":
        """Run the steps, and return the rows as a Polars frame."""
        return cast("polars.DataFrame", self._collect(require("polars", "to_polars").DataFrame))

    def to_pandas(self) -> "pandas.DataFrame":
        """Run the steps, and return the rows as a pandas frame. Integers beside nulls stay integers, as in Int64."""
        pandas, pyarrow = require("pandas", "to_pandas"), require("pyarrow", "to_pandas")
        table = self.to_arrow()
        with_nulls = {c.type for c in table.columns if c.null_count and pyarrow.types.is_integer(c.type)}
        nullable = {t: pandas.api.types.pandas_dtype(str(t).replace("u", "U").replace("i", "I")) for t in with_nulls}
        frame = table.to_pandas(types_mapper=nullable.get, integer_object_nulls=True)
        for i, (_, column) in enumerate(frame.items()):
            if column.dtype in nullable.values() and not column.hasnans:
                frame.isetitem(i, column.astype(column.dtype.numpy_dtype))
        return frame

    def explain(self) -> str:
        """Return the plan, with what each input reads and skips. It runs no step."""
        if any(map(_is_pipe, self._paths())):
            raise _library.UsageError("explain would use up the start of the pipe; try it on a file")
        text = then(self, "explain", {})._report(Rows.peek)
        return "\n".join(map(_preview.escape, text.splitlines()))

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        try:
            return self._started.pop()
        except IndexError:
            pass
        return _library.start(*self._arguments(Rows.open))

    def __arrow_c_schema__(self) -> object:
        stream = self.__arrow_c_stream__()
        schema = _library.schema_of(stream)
        if self._is_once() or not self._may_change():
            self._started.append(stream)
        return schema

    def __repr__(self) -> str:
        return self._preview().text()

    def _repr_html_(self) -> str:
        return self._preview().html()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """Gives a notebook both forms from one run."""
        preview = self._preview()
        return {"text/plain": preview.text(), "text/html": preview.html()}

    def _preview(self) -> _preview.Preview:
        name = "swivel.Result of " + " then ".join(str(step["command"]) for step in self._steps)
        if self._is_once():
            return _preview.Preview(reason=f"{name}; no rows are shown, as its source may be read only once")
        try:
            first = then(then(self, "head", {"rows": _preview.ROWS + 1, "quiet": True}), "preview", {})
            with contextlib.ExitStack() as stack:
                for i, step in enumerate(first._steps):
                    if "bad_rows" in step:
                        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="swivel-"))
                        first._steps[i] = {**step, "bad_rows": str(pathlib.Path(folder, "bad.csv"))}
                return _preview.Preview(json.loads(first._report(Rows.open)))
        except _library.Error as error:
            return _preview.Preview(reason=f"{name}, which fails: {error}")

    def _collect(self, read: Callable[["Result"], _Table]) -> _Table:
        """Raises an error after the first batch as swivel's own, whichever library was reading."""
        try:
            return read(self)
        except (_library.Error, MemoryError):
            raise
        except Exception as error:
            raise _library.DataError(str(error)) from error

    def _report(self, open_rows: Callable[[Rows], object]) -> str:
        return _library.text_of(_library.start(*self._arguments(open_rows)))

    def _arguments(self, open_rows: Callable[[Rows], object]) -> tuple[bytes, object | None, list[object]]:
        return _encode(self._steps), self._rows and open_rows(self._rows), list(map(open_rows, self._others))

    def _sources(self) -> list[Rows]:
        return [rows for rows in (self._rows, *self._others) if rows]

    def _paths(self) -> list[str]:
        given = [step[key] for step in self._steps for key in ("input", "with") if key in step]
        lists = [item if isinstance(item, list) else [item] for item in given if not isinstance(item, dict)]
        return [str(path) for paths in lists for path in paths]

    def _is_once(self) -> bool:
        return any(rows.once for rows in self._sources()) or any(map(_is_pipe, self._paths()))

    def _may_change(self) -> bool:
        return any(rows.may_change for rows in self._sources()) or bool(self._paths())

    def _as_rows(self) -> Rows:
        once = self._is_once()
        return Rows(self.__arrow_c_stream__, once=once, may_change=self._may_change(), hold=not once, plan=self._steps)


def _is_pipe(path: str) -> bool:
    try:
        return path == "-" or stat.S_IFMT(pathlib.Path(path).stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR)
    except (OSError, ValueError):  # It is a pattern or a URL, or the run will say what is wrong.
        return False


def call(command: str, arguments: Mapping[str, Any]) -> Result:
    """Is then, for the parameters of a command's function."""
    flags = {**arguments, **arguments["flags"]}
    del flags["flags"]
    if "to" in flags:
        flags["to"] = [Target(path=path, columns=columns) for path, columns in flags["to"].items()]
    return then(flags.pop("source", None), command, flags)


def then(source: Source | None, command: str, flags: Mapping[str, object]) -> Result:
    """Returns source after one more step. A step with an output runs now."""
    rows, others, steps, upstream = None, [], [], []
    step: Step = {
        n.removesuffix("_"): _plain(value) for n, value in flags.items() if value is not None and n != "with_"
    }
    step["command"] = command
    runs_now = "output" in step or "to" in step
    if isinstance(source, Result) and _can_extend(source):
        rows, others, steps = source._rows, source._others, source._steps
    elif command != "gen":
        match _resolve(source, step, may_stream=runs_now):
            case Rows() as rows:
                step.update(hold_input=rows.hold, share_input=rows.share)
                upstream.append(rows.plan)
            case paths:
                step["input"] = paths
    right = flags.get("with_")
    if isinstance(right, Result) and _only_reads_files(right) and _READING.isdisjoint(step):
        # As a stream, CSV would be typed, and its keys would match by value and not as written.
        reading = dict(right._steps[0])
        step["with"] = reading.pop("input")
        step = reading | step
    elif right is not None:
        # A connection runs one relation at a time, and the source may be another.
        match _resolve(right, step, may_stream=False):
            case Rows() as other:
                step["with"], others = {"stream": len(others)}, [*others, other]
                upstream.append(other.plan)
            case paths:
                step["with"] = paths
    if any(upstream):
        step["upstream"] = [plan for plan in upstream if plan]

    result = Result(rows, others, [*steps, step])
    # Opening another result's stream runs it, so it may write its bad rows before this run is checked.
    if not runs_now or any("upstream" in each for each in result._steps):
        _library.check(_encode(result._steps))
    if not runs_now:
        return result
    _library.run(*result._arguments(Rows.open))
    # Reading the result must not write the files again.
    for name in _WRITING:
        step.pop(name, None)
    return result


def _can_extend(result: Result) -> bool:
    """Tells whether a step can join the plan of result, or has to read its rows."""
    holds_the_only_run = bool(result._started) and result._is_once()
    return result._steps[-1]["command"] != "schema" and not holds_the_only_run


def _only_reads_files(result: Result) -> bool:
    first, *later = result._steps
    return first["command"] == "convert" and "input" in first and not later and _can_extend(result)


def _resolve(source: Any, step: Step, may_stream: bool) -> object:
    """Returns the Rows of a source, or its paths."""
    if isinstance(source, Result):
        return source._as_rows()
    if type(source).__name__ == "DuckDBPyRelation" and not may_stream:
        return _snapshot(source, step)
    if rows := rows_of(source):
        return rows
    paths = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError(
            "a source is a path, paths, a dict of columns, a LazyFrame or has __arrow_c_stream__, "
            f"unlike this {type(source).__name__}"
        )
    return _plain(source)


def _snapshot(relation: Source, step: Step) -> Rows:
    """Returns the rows of a DuckDB relation, from a temporary file.

    A query holds the lock of its connection while it reads a result, and a relation needs that lock to run.
    """
    folder = tempfile.TemporaryDirectory(prefix="swivel-", dir=cast(str | None, step.get("temp_dir")))
    settings = {name: step.get(name) for name in ("threads", "memory_limit", "temp_dir")}
    then(relation, "convert", {"output": pathlib.Path(folder.name, "rows.arrow"), **settings})
    # The function keeps the folder alive.
    return Rows(lambda: then(pathlib.Path(folder.name, "rows.arrow"), "convert", settings).__arrow_c_stream__())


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
    if isinstance(value, set | frozenset):  # Its own order differs from one process to the next.
        return sorted(map(_plain, value), key=str)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item) for item in value]
    if isinstance(value, SupportsIndex):
        return int(value)
    raise TypeError(f"an option cannot be of the type {type(value).__name__}")


def _encode(steps: list[Step]) -> bytes:
    # A lone surrogate, as in a path that is not UTF-8, fails here; escaped, it would name another file.
    return json.dumps(steps, ensure_ascii=False).encode()
