"""Times swivel beside Polars and DuckDB, from a table in memory to a table in memory.

Each tool reads and makes its own kind of table: Polars its frames, DuckDB its tables in memory, swivel Arrow
tables. Swivel is also timed from a Polars frame to a Polars frame. A peer's time is that of its best idiom.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import duckdb
import polars as pl
import pyarrow as pa

import swivel

Engine = Literal["in-memory", "streaming"]
MONTHS = list(range(1, 13))
UNPIVOT = "FROM t UNPIVOT INCLUDE NULLS (value FOR name IN (COLUMNS(* EXCLUDE (id, site))))"
QUARTERS = ["Q1", "Q2", "Q3", "Q4"]
STORES = swivel.gen("sales", 1_000_000).group("store", agg={"opened": "min(year)", "best": "max(quarter)"}).to_arrow()


@dataclass
class Workload:
    name: str
    table: str
    swivel: Callable[[swivel.Source], swivel.Result]
    polars: Sequence[Callable[[pl.DataFrame], pl.DataFrame | pl.LazyFrame]]
    duckdb: str


def pivot(by: str, on: str, values: Sequence[str] | Sequence[int]) -> Workload:
    return Workload(
        f"pivot, {by} by {on}",
        "sales",
        lambda t: swivel.pivot(t, on, by=by, agg="sum(sales)"),
        [
            lambda f: f.lazy().pivot(on, values, index=by, values="sales", aggregate_function="sum"),
            lambda f: (
                f.lazy()
                .group_by(by, on)
                .agg(pl.sum("sales"))
                .collect(engine="streaming")
                .pivot(on, index=by, values="sales")
            ),
        ],
        f"PIVOT t ON {on} IN {tuple(values)} USING sum(sales) GROUP BY {by}",
    )


WORKLOADS = [
    pivot("year", "quarter", QUARTERS),
    pivot("customer", "month", MONTHS),
    Workload(
        "distinct customers per store",
        "sales",
        lambda t: swivel.distinct(t, "customer", by="store"),
        [
            lambda f: f.lazy().group_by("store").agg(pl.col("customer").n_unique()),
            lambda f: f.lazy().select("store", "customer").unique().group_by("store").len(),
        ],
        "SELECT store, count(DISTINCT customer) FROM t GROUP BY store",
    ),
    Workload(
        "explode, then distinct",
        "visits",
        lambda t: swivel.distinct(swivel.explode(t, "page", sep=";"), "email", by="page"),
        [lambda f: split(f).group_by("page").agg(pl.col("email").n_unique())],
        "SELECT page, count(DISTINCT email) FROM (SELECT email, unnest(string_split(page, ';')) AS page FROM t) "
        "GROUP BY page",
    ),
    Workload(
        "explode",
        "visits",
        lambda t: swivel.explode(t, "page", sep=";"),
        [lambda f: split(f)],
        "SELECT email, unnest(string_split(page, ';')) AS page FROM t",
    ),
    Workload(
        "unpivot, column by column",
        "wide",
        lambda t: swivel.unpivot(t, keep="id,site", by_column=True),
        [lambda f: f.lazy().unpivot(index=["id", "site"])],
        UNPIVOT,
    ),
    Workload(
        "unpivot, row by row",
        "wide",
        lambda t: swivel.unpivot(t, keep="id,site"),
        [lambda f: row_by_row(f)],
        UNPIVOT,
    ),
    Workload(
        "derive two columns",
        "sales",
        lambda t: swivel.derive(t, ["taxed = sales * 1.2", "period = year * 100 + month"]),
        [lambda f: f.lazy().with_columns(taxed=pl.col("sales") * 1.2, period=pl.col("year") * 100 + pl.col("month"))],
        "SELECT *, sales * 1.2 AS taxed, year * 100 + month AS period FROM t",
    ),
    Workload(
        "filter a quarter",
        "sales",
        lambda t: swivel.filter(t, "quarter = 'Q2'"),
        [lambda f: f.lazy().filter(pl.col("quarter") == "Q2")],
        "FROM t WHERE quarter = 'Q2'",
    ),
    Workload(
        "sort by store and sales",
        "sales",
        lambda t: swivel.sort(t, "store,sales"),
        [lambda f: f.lazy().sort("store", "sales", maintain_order=True, nulls_last=True)],
        "FROM t ORDER BY store, sales",
    ),
    Workload(
        "join the stores",
        "sales",
        lambda t: swivel.join(t, STORES, "store"),
        [lambda f: f.lazy().join(pl.LazyFrame(STORES), "store", how="left", maintain_order="left")],
        "FROM t LEFT JOIN stores USING (store)",
    ),
]
ROWS = {"sales": 10_000_000, "visits": 5_000_000, "wide": 1_000_000}


def split(visits: pl.DataFrame) -> pl.LazyFrame:
    return visits.lazy().with_columns(pl.col("page").str.split(";")).explode("page", empty_as_null=True)


def row_by_row(wide: pl.DataFrame) -> pl.LazyFrame:
    """Polars' own unpivot goes column by column, which lets it share the input's buffers and move no value."""
    names = wide.columns[2:]
    lists = wide.lazy().select("id", "site", name=pl.concat_arr(map(pl.lit, names)), value=pl.concat_arr(names))
    return lists.explode("name", "value", empty_as_null=True)


def load(name: str, rows: int) -> pa.Table:
    """Returns a generated table as the peers would read it from CSV, with floats for decimals."""
    table = pa.table(swivel.gen(name, rows))
    types = [pa.float64() if pa.types.is_decimal(field.type) else field.type for field in table.schema]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True))).combine_chunks()


def best(runs: int, work: Callable[[], tuple[int, int]]) -> tuple[float, tuple[int, int]]:
    """Returns the least time that work takes, with freeing its result, and the shape of that result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        shape = work()
        times.append(time.perf_counter() - start)
    return min(times), shape


def race(workload: Workload, scale: float, runs: int) -> str:
    table = load(workload.table, int(ROWS[workload.table] * scale))
    frame = pl.DataFrame(table).rechunk()
    with duckdb.connect() as database:
        database.from_arrow(table).create("t")
        database.from_arrow(STORES).create("stores")

        def query() -> tuple[int, int]:
            database.execute(f"CREATE OR REPLACE TABLE result AS {workload.duckdb}")
            return database.table("result").shape

        duck = best(runs, query)

    def with_polars(idiom: Callable[[pl.DataFrame], pl.DataFrame | pl.LazyFrame], engine: Engine) -> tuple[int, int]:
        return idiom(frame).lazy().collect(engine=engine).shape

    polars = min(
        best(runs, partial(with_polars, idiom, engine)) for idiom in workload.polars for engine in get_args(Engine)
    )
    arrow = best(runs, lambda: pa.table(workload.swivel(table)).shape)
    frames = best(runs, lambda: pl.DataFrame(workload.swivel(frame)).shape)
    times, shapes = zip(arrow, frames, polars, duck, strict=True)
    if len(set(shapes)) > 1:
        raise SystemExit(f"{workload.name}: the results differ in shape: {shapes}")
    ratios = [f"{min(polars[0], duck[0]) / own:.2f}x" for own in (arrow[0], frames[0])]
    return "| " + " | ".join([workload.name, *(f"{seconds:.3f}" for seconds in times), *ratios]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a part of the names of the workloads to run")
    options = parser.parse_args()
    print(f"Polars {pl.__version__}, DuckDB {duckdb.__version__}; seconds, best of {options.runs}\n")
    print("| workload | swivel, Arrow | swivel, Polars frames | Polars | DuckDB | ratio, Arrow | ratio, frames |")
    print("|---|" + "---:|" * 6)
    for workload in WORKLOADS:
        if options.only in workload.name:
            print(race(workload, options.scale, options.runs), flush=True)


if __name__ == "__main__":
    main()
