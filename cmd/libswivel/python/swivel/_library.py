"""Calls libswivel. The C side of this is python.c, which lets go of the GIL whenever it waits."""

import ctypes
import functools
import logging
import os
import sys
import threading
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p, py_object
from pathlib import Path


class Error(Exception):
    """Any failure of swivel."""


class UsageError(Error, ValueError):
    """The options are wrong, or name a column that is not there."""


class DataError(Error, ValueError):
    """The input is wrong, or reading or writing failed."""


class MissingFileError(Error, FileNotFoundError):
    """A file or folder does not exist."""


_ERRORS: dict[int, type[Error]] = {1: DataError, 2: UsageError, 3: MissingFileError}
_PYTHON_FUNCTIONS = (
    "Py_IsInitialized",
    "PyGILState_Check",
    "PyEval_SaveThread",
    "PyEval_RestoreThread",
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyErr_CheckSignals",
    "PyErr_Fetch",
    "PyErr_Restore",
    "Py_AddPendingCall",
    "PyCapsule_New",
    "PyCapsule_GetPointer",
    "PyBytes_FromStringAndSize",
)
_open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def _log(_context: object, text: bytes) -> None:
    logging.getLogger("swivel").warning("%s", text.decode(errors="replace"))


_note = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(_log)


@functools.cache
def _load() -> tuple[ctypes.PyDLL, int]:
    path = Path(__file__).with_name("libswivel.dylib" if sys.platform == "darwin" else "libswivel.so")
    if not path.exists():
        raise Error(f"{path} is missing; install the package with pip, or run make lib")
    library = ctypes.PyDLL(str(path))
    for name, result, arguments in (
        ("swivel_python_check", c_int, [c_char_p, POINTER(c_char_p)]),
        ("swivel_free", None, [c_char_p]),
        ("swivel_allocated", c_int64, []),
        ("swivel_python_init", None, [c_void_p]),
        ("swivel_python_stream", py_object, []),
        ("swivel_python_schema", py_object, [c_void_p]),
        ("swivel_python_without_rows", py_object, [c_void_p]),
        ("swivel_python_text", py_object, [c_void_p]),
        ("swivel_python_run", c_int, [c_char_p, c_void_p, c_void_p, c_size_t, c_void_p, POINTER(c_char_p)]),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    functions = [*(ctypes.pythonapi[name] for name in _PYTHON_FUNCTIONS), _note]
    words = [*(ctypes.cast(f, c_void_p) for f in functions), c_void_p(threading.main_thread().ident)]
    library.swivel_python_init((c_void_p * len(words))(*words))
    return library, os.getpid()


def _library() -> ctypes.PyDLL:
    library, loader = _load()
    if loader != os.getpid():
        raise Error('swivel cannot run in a fork of a process that has used it; start processes with "spawn"')
    return library


def _call(function: Callable[..., int], *arguments: object) -> None:
    message = c_char_p()
    try:
        if status := function(*arguments, ctypes.byref(message)):
            raise _ERRORS.get(status, Error)((message.value or b"").decode(errors="replace"))
    finally:
        _library().swivel_free(message)


def _address(stream: object | None) -> int | None:
    return None if stream is None else int(_open_capsule(stream, b"arrow_array_stream"))


def check(plan: bytes) -> None:
    _call(_library().swivel_python_check, plan)


def run(plan: bytes, rows: object | None, others: list[object], out: object | None = None) -> None:
    """Runs a plan for its files, or into out. The streams are capsules; rows is None if the plan names its input."""
    addresses = (c_void_p * len(others))(*map(_address, others))
    _call(_library().swivel_python_run, plan, _address(rows), addresses, len(others), _address(out))


def start(plan: bytes, rows: object | None, others: list[object]) -> object:
    """Runs a plan as far as its first batch, and returns the capsule of its stream."""
    stream: object = _library().swivel_python_stream()
    run(plan, rows, others, stream)
    return stream


def schema_of(stream: object) -> object:
    """Returns the capsule of the schema of a stream from start."""
    return _library().swivel_python_schema(_address(stream))


def without_rows(stream: object) -> object:
    """Returns the capsule of an empty stream with the schema of stream, which has to outlive it."""
    return _library().swivel_python_without_rows(_address(stream))


def text_of(report: object) -> str:
    """Returns the one value in a stream from start, whose plan ends with explain or preview."""
    return bytes(_library().swivel_python_text(_address(report))).decode(errors="replace")


def allocated_bytes() -> int:
    """Returns the size of the result buffers that are still in use."""
    return int(_library().swivel_allocated())
