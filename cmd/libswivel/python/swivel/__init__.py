"""Reshapes Arrow tables and files, without changing a value.

    pages = swivel.explode(frame, "page", sep=";")
    counts = polars.DataFrame(swivel.distinct(pages, "email", by="page"))

Functions are named as swivel's commands, and take their flags as keywords. A source is a path, a list of
paths, or anything with __arrow_c_stream__. Results are lazy, and a chain of them runs as one job.
Notes on the input go to the logger "swivel".
"""

from ._commands import convert, distinct, explode, filter, gen, group, head, pivot, schema, select, split, unpivot
from ._library import DataError, Error, MissingFileError, UsageError, allocated_bytes
from ._result import Result, Source

__all__ = [
    "DataError",
    "Error",
    "MissingFileError",
    "Result",
    "Source",
    "UsageError",
    "allocated_bytes",
    "convert",
    "distinct",
    "explode",
    "filter",
    "gen",
    "group",
    "head",
    "pivot",
    "schema",
    "select",
    "split",
    "unpivot",
]
