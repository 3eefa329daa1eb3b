"""Reshapes Arrow tables and files, without changing a value.

    counts = swivel.read("visits.csv").explode("page", sep=";").distinct("email", by="page").to_polars()

Each of swivel's commands is a function and a method of Result, and takes the command's flags as keywords.
A source is a path, a list of paths, a dict of columns, a Polars LazyFrame, or anything with __arrow_c_stream__.
Results are lazy, and a chain of them runs as one job. Notes on the input go to the logger "swivel".
"""

import importlib
import typing

from . import _commands, _sources
from ._commands import *  # noqa: F403
from ._library import DataError, Error, MissingFileError, UsageError, allocated_bytes
from ._result import Result, Source

__version__ = "0.1.0"

__all__ = ["DataError", "Error", "MissingFileError", "Result", "Source", "UsageError", "allocated_bytes"]
__all__ += _commands.__all__

if typing.TYPE_CHECKING:
    from . import spark as spark
else:

    def __getattr__(name: str) -> object:
        """Imports swivel.spark on first use, as it needs pyspark."""
        if name != "spark":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for package in ("pyspark", "pyarrow", "pandas"):
            _sources.require(package, "swivel.spark")
        return importlib.import_module(".spark", __name__)
