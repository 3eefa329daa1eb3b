"""Converts many files on the executors, each from file to file, so that no row passes through Spark."""

import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession

from .. import _commands
from .._library import DataError, MissingFileError, UsageError
from .._result import Result, then


def convert(
    spark: SparkSession,
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    steps: Callable[[Result], Result] | None = None,
    **flags: Any,
) -> None:
    """Writes a Parquet file in folder for each of paths, in a task of its own.

    paths: a list, or one glob
    folder: a new one, on a file system that the driver and the executors share. It is whole or absent.
    steps: what to do with the rows of each input
    flags: those of swivel.convert
    """
    if isinstance(paths, str | os.PathLike):
        pattern = os.fspath(paths)
        paths = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern.
        if not paths:
            raise MissingFileError(f"no file matches {pattern}")
    inputs = [os.fspath(path if "://" in os.fspath(path) else Path(path).absolute()) for path in paths]
    target = Path(folder).absolute()
    if not inputs:
        raise UsageError("there is no input; give a list of paths, or a glob")
    if "://" in os.fspath(folder) or os.path.lexists(target):
        raise UsageError(f"{folder} must be a folder that does not exist yet, on a file system that executors share")
    for name in ("output", "format", "partition_by", "bad_rows", "union"):
        if flags.get(name):
            raise UsageError(f"{name} is not offered on Spark, where each input gives one Parquet file")
    reading = {name: value for name, value in flags.items() if name in _commands.InputFlags.__optional_keys__}
    reading.setdefault("threads", 1)
    writing = {name: value for name, value in flags.items() if name not in reading}

    def run(draft: Path) -> dict[pa.Schema, str]:
        """Converts every input, and returns one for each schema that the outputs have."""

        # A task that runs again writes the same file again, and swivel's files are whole or absent.
        def task(number: int) -> pa.Schema:
            output, rows = draft / f"part-{number:05}.parquet", then(inputs[number], "convert", reading)
            then(steps(rows) if steps else rows, "convert", {**writing, "output": output})
            return pa.schema(then(output, "head", {"rows": 0})).remove_metadata()

        draft.mkdir()
        schemas = spark.sparkContext.parallelize(range(len(inputs)), len(inputs)).map(task).collect()
        return dict(zip(schemas, inputs, strict=True))

    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    try:
        scratch.chmod(target.parent.stat().st_mode)  # The executors may be other users.
        draft = scratch / "own-types"
        kinds = run(draft)
        if len(kinds) > 1:
            reading["type"], draft = _shared_types(list(kinds.values()), reading), scratch / "shared-types"
            kinds = run(draft)
        if len(kinds) > 1:
            (one, first), (other, second), *_ = kinds.items()
            differing = sorted({f"{f.name} ({f.type})" for f in one} ^ {f"{f.name} ({f.type})" for f in other})
            raise DataError(
                f"{first} and {second} give different columns: {', '.join(differing) or 'their order differs'}; "
                "make them alike in steps, with select and its cast"
            )
        draft.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _shared_types(paths: list[str], flags: Mapping[str, Any]) -> list[object]:
    """Returns the caller's types, and one that holds all the values of each column on which paths disagree."""

    def types_of(source: str | list[str]) -> set[tuple[str, str]]:
        report = pa.table(then(source, "schema", flags))
        return set(zip(report["column"].to_pylist(), report["type"].to_pylist(), strict=True))

    given = flags.get("type") or []
    declared = [given] if isinstance(given, str) else given.items() if isinstance(given, Mapping) else given
    shared = types_of(paths)
    return [*declared, *sorted(shared - shared.intersection(*map(types_of, paths)))]
