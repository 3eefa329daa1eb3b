"""Guesses from the first rows whether reducing them before a shuffle would pay. No result depends on the guess."""

import enum
from collections import Counter

from .._library import UsageError
from ._job import Job

SETTING = "spark.swivel.reduce"
_SAMPLE_ROWS = 4096
# A table of more cells than this outgrows the caches, and a task has few rows for each.
_MANY_CELLS = 500_000


class Cells(enum.Enum):
    """How many different values the keys of a step have, taken together."""

    FEW = enum.auto()
    UNKNOWN = enum.auto()
    MANY = enum.auto()


def guess_cells(job: Job, keys: list[str], others: list[str]) -> Cells:
    """Guesses at the cells that keys and others make, for a shuffle by keys."""
    spark = job.frame.sparkSession
    if job.frame.isStreaming:
        raise UsageError(f"{job.command} needs every row, so it takes no stream; call it in foreachBatch")
    match spark.conf.get(SETTING, "auto"):
        case "always":
            return Cells.UNKNOWN
        case "never":
            return Cells.MANY
        case setting if setting != "auto":
            raise UsageError(f"{SETTING} is auto, always or never, and not {setting!r}")
    if not keys + others or not job.has_columns(keys + others):
        return Cells.UNKNOWN
    lists = (", ".join(job.columns(names)) for names in (keys, keys + others) if names)
    hashes = job.frame.selectExpr(*(f"xxhash64({columns})" for columns in lists))
    # Even the first rows after a shuffle take all the work before it.
    if "Exchange" in spark.sql("EXPLAIN TABLE {rows}", rows=hashes).collect()[0][0]:
        return Cells.UNKNOWN

    sample = hashes.take(_SAMPLE_ROWS)
    times_seen = Counter(Counter(row[-1] for row in sample).values())
    once, twice = times_seen[1], times_seen[2]
    if len(sample) < _SAMPLE_ROWS or once < _SAMPLE_ROWS / 2:
        return Cells.FEW
    # Chao's estimate. Rows of few keys would go to few tasks, however many cells they make.
    is_spread = bool(keys) and len({row[0] for row in sample}) > _SAMPLE_ROWS / 2
    return Cells.MANY if is_spread and once**2 / (2 * twice + 2) > _MANY_CELLS else Cells.UNKNOWN
