"""Sources that are not paths: how each kind gives an Arrow stream, and whether it can do so twice."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Protocol, TypeAlias

from . import _library
from ._signatures import Path


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> Any: ...


Source: TypeAlias = ArrowStream | LazyFrame | Mapping[str, Any] | Path | Sequence[Path]


@dataclass
class Rows:
    """An Arrow source, which all the results made of it share."""

    start: Callable[[], object]
    """Returns the capsule of a new stream."""
    once: bool = False
    """A second stream may lack the rows that the first has given."""
    may_change: bool = False
    """A second stream may have other rows, as the user has changed the source."""
    hold: bool = True
    share: bool = False
    """These two are hold_input and share_input of a plan."""
    plan: list[dict[str, object]] | None = None
    """The steps that give the rows, if they are a result's."""
    _peeked: list[object] = field(default_factory=list)

    def open(self) -> object:
        return self._peeked.pop() if self._peeked else self.start()

    def peek(self) -> object:
        """Returns a stream with the schema, for a plan that reads no rows. It lasts until open is called."""
        if not self.once:
            return self.start()
        if not self._peeked:
            self._peeked.append(self.start())
        return _library.without_rows(self._peeked[0])


def rows_of(source: Any) -> Rows | None:
    """Returns the rows of source, or None if it is of no kind that has any."""
    if hasattr(source, "__arrow_c_stream__"):
        if not hasattr(source, "__len__"):
            return Rows(_guarded(source), once=True, hold=False)
        library = type(source).__module__.partition(".")[0]
        # Polars copies a buffer that others hold before it writes to it; pandas does not.
        return Rows(source.__arrow_c_stream__, may_change=library != "pyarrow", share=library in ("pyarrow", "polars"))
    if hasattr(source, "collect_batches"):
        return Rows(lambda: source.collect_batches(lazy=True).__arrow_c_stream__(), may_change=True)
    if isinstance(source, Mapping):
        return Rows(_table_of(dict(source)).__arrow_c_stream__, may_change=True)
    return None


def _guarded(source: ArrowStream) -> Callable[[], object]:
    """Refuses to start a reader twice, since one that is at its end looks like an empty table."""
    used_up = False

    def start() -> object:
        nonlocal used_up
        if used_up:
            raise _library.UsageError(
                f"the source is a {type(source).__name__}, which has been read and can be read only once; "
                "keep it, or the result, as a table"
            )
        used_up = hasattr(source, "__next__") or hasattr(source, "read_next_batch")
        return source.__arrow_c_stream__()

    return start


def _table_of(columns: dict[str, Any]) -> Any:
    for name, values in columns.items():
        if isinstance(values, str | bytes):  # pyarrow would make a row of each character.
            raise TypeError(f"column {name!r} of the dict is one value; put it in a list")
    if importlib.util.find_spec("polars") and not importlib.util.find_spec("pyarrow"):
        return require("polars", "a dict as a source").DataFrame(columns)
    return require("pyarrow", "a dict as a source").table(columns)


def require(package: str, purpose: str) -> ModuleType:
    if not importlib.util.find_spec(package):
        raise ModuleNotFoundError(f"{purpose} needs {package}; run pip install {package}", name=package)
    return importlib.import_module(package)
