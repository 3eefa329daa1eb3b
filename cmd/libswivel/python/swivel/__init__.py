"""Reshapes Arrow tables and files, without changing a value.

    pages = swivel.explode(frame, "page", sep=";")
    counts = polars.DataFrame(swivel.distinct(pages, "email", by="page"))

Functions are named as swivel's commands, and take their flags as keywords. A source is a path, a list of
paths, or anything with __arrow_c_stream__. Results are lazy, and a chain of them runs as one job.
Notes on the input go to the logger "swivel".
"""

from . import _commands
from ._commands import *  # noqa: F403
from ._library import DataError, Error, MissingFileError, UsageError, allocated_bytes
from ._result import Result, Source

__all__ = ["DataError", "Error", "MissingFileError", "Result", "Source", "UsageError", "allocated_bytes"]
__all__ += _commands.__all__
