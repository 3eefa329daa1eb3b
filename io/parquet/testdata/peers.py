"""The other side of peers_test.go: writes files with DuckDB, Polars and pyarrow,
and reads swivel's with them."""

import datetime
import decimal
import pathlib
import random
import sys
import uuid

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROWS = 3000
rng = random.Random(1)
decimal.getcontext().prec = 90
problems = []


def column(kind, draw):
    return pa.array([None if rng.random() < 0.1 else draw() for _ in range(ROWS)], kind)


def word():
    return rng.choice(["", "a", "é", "日本", "x" * 200]) + str(rng.randrange(500))


def some(draw):
    return [None if rng.random() < 0.1 else draw() for _ in range(rng.randrange(4))]


def number(digits, scale):
    return lambda: decimal.Decimal(rng.randrange(1 - 10**digits, 10**digits)).scaleb(-scale)


def between(low, high):
    return lambda: rng.randrange(low, high)


def usual():
    """Types that all three peers read."""
    columns = {"id": pa.array(range(ROWS))}
    for bits in 8, 16, 32, 64:
        columns[f"i{bits}"] = column(pa.type_for_alias(f"int{bits}"), between(-(2 ** (bits - 1)), 2 ** (bits - 1)))
        columns[f"u{bits}"] = column(pa.type_for_alias(f"uint{bits}"), between(0, 2**bits))
    for digits in 5, 15, 19, 25, 38:
        columns[f"d{digits}"] = column(pa.decimal128(digits, 2), number(digits, 2))
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    return pa.table(columns | {
        "few": column(pa.int64(), between(0, 5)),
        "f32": column(pa.float32(), lambda: rng.uniform(-1, 1)),
        "f64": column(pa.float64(), lambda: rng.choice([0.0, -0.0, 1.5, float("inf"), rng.random()])),
        "flag": column(pa.bool_(), lambda: rng.random() < 0.5),
        "text": column(pa.string(), word),
        "long": column(pa.string(), lambda: "é" * 40 + str(rng.random())),
        "bytes": column(pa.binary(), lambda: rng.randbytes(rng.randrange(80))),
        "day": column(pa.date32(), between(-20000, 20000)),
        "clock": column(pa.time64("us"), between(0, 86400 * 10**6)),
        "local": column(pa.timestamp("us"), between(-(10**15), 10**15)),
        "nanos": column(pa.timestamp("ns"), between(0, 10**18)),
        "paris": column(pa.timestamp("ms", "Europe/Paris"), between(0, 10**12)),
        "words": column(pa.list_(pa.string()), lambda: some(word)),
        "grid": column(pa.list_(pa.list_(pa.int64())), lambda: some(lambda: some(between(0, 9)))),
        "points": column(pa.list_(point), lambda: some(lambda: {"x": rng.randrange(9), "tags": some(word)})),
        "pairs": column(pa.map_(pa.string(), pa.float64()), lambda: [(str(k), rng.random()) for k in range(rng.randrange(3))]),
        "empty": pa.nulls(ROWS, pa.int32()),
    })


def unusual():
    """Types that Parquet holds only with the help of a stored schema."""
    levels = pa.array(["low", "middle", "high", "unused"])
    return {
        "null": pa.nulls(ROWS),
        "nulls": column(pa.list_(pa.null()), lambda: some(lambda: None)),
        "span": column(pa.duration("ms"), between(-(10**9), 10**9)),
        "spans": column(pa.large_list(pa.duration("us")), lambda: some(between(0, 99))),
        "large": column(pa.large_string(), word),
        "half": column(pa.float32(), rng.random).cast(pa.float16()),
        "fixed": column(pa.binary(3), lambda: rng.randbytes(3)),
        "d32": column(pa.decimal32(7, 3), number(7, 3)),
        "d64": column(pa.decimal64(17, 3), number(17, 3)),
        "d256": column(pa.decimal256(70, 3), number(70, 3)),
        "uuid": column(pa.binary(16), lambda: uuid.UUID(int=rng.getrandbits(128)).bytes).cast(pa.uuid()),
        "json": column(pa.string(), lambda: f'{{"a": "{word()}"}}').cast(pa.json_()),
        "ordered": pa.DictionaryArray.from_arrays(column(pa.int8(), between(0, 3)), levels, ordered=True),
        "categories": column(pa.string(), word).dictionary_encode(),
        "triples": pa.array([[i, None, 2] for i in range(ROWS)], pa.list_(pa.int16(), 3)),
    }


def reshaped():
    """Types that are read back as another with the same values."""
    return {
        "view": column(pa.string_view(), word),
        "views": column(pa.list_(pa.struct([("s", pa.string_view())])), lambda: some(lambda: {"s": word()})),
        "listview": column(pa.list_view(pa.int32()), lambda: some(between(0, 9))),
        "seconds": column(pa.timestamp("s", "Asia/Tokyo"), between(0, 10**9)),
        "time": column(pa.time32("s"), between(0, 86400)),
        "date64": column(pa.date64(), lambda: datetime.date(2000, 1, rng.randrange(1, 30))),
        "codes": column(pa.int64(), between(0, 9)).dictionary_encode(),
        "runs": pc.run_end_encode(column(pa.string(), lambda: "run")),
    }


def phases():
    """Columns long enough for many pages, whose nature changes on the way."""
    row = pa.array(range(300_000))
    few, nothing = pc.bit_wise_and(row, 7), pa.scalar(None, pa.int64())
    late, hole = pc.if_else(pc.less(row, 140_000), nothing, few), pc.if_else(pc.equal(pc.divide(row, 140_000), 1), nothing, few)
    return pa.table({
        "late": late,
        "hole": hole.cast(pa.string()),
        "category": hole.cast(pa.string()).dictionary_encode(),
        "no_category": pa.nulls(len(row), pa.string()).dictionary_encode(),
        "spreading": pc.if_else(pc.less(row, 70_000), few, row),
        "price": pc.divide(pc.bit_wise_and(pc.multiply(row, 2654435761), 2**20 - 1), 100.0),
        "email": pc.binary_join_element_wise(pc.multiply(row, 2654435761).cast(pa.string()), "example.org", "@"),
    })


def write(folder):
    table = usual()

    def pyarrow(name, table=table, **options):
        pq.write_table(table, folder / f"pyarrow_{name}.parquet", **options)

    pyarrow("default")
    for codec in "none", "gzip", "brotli", "lz4", "zstd":
        pyarrow(codec, compression=codec, data_page_version="2.0", data_page_size=2000, write_batch_size=100, write_page_checksum=True)
    pyarrow("fallback", dictionary_pagesize_limit=500, data_page_size=500, write_batch_size=37, store_decimal_as_integer=True)
    pyarrow("phases", phases())
    pyarrow("tiny_groups", row_group_size=70)
    pyarrow("no_rows", table.slice(0, 0))
    pyarrow("int96", table.select(["nanos"]), use_deprecated_int96_timestamps=True)
    pyarrow("encodings", use_dictionary=False, data_page_size=3000, write_batch_size=333, column_encoding={
        "id": "DELTA_BINARY_PACKED", "i32": "DELTA_BINARY_PACKED", "u64": "DELTA_BINARY_PACKED", "flag": "RLE",
        "text": "DELTA_BYTE_ARRAY", "d25": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "f64": "BYTE_STREAM_SPLIT", "d19": "BYTE_STREAM_SPLIT", "words.list.element": "DELTA_BYTE_ARRAY",
    })
    for name, values in unusual().items():
        pyarrow(name, pa.table({name: values}))
    for name, values in (unusual() | reshaped()).items():
        with pa.ipc.new_stream(folder / f"{name}.arrows", pa.schema([(name, values.type)])) as stream:
            stream.write_table(pa.table({name: values}).slice(3), max_chunksize=1001)
    with pa.ipc.new_stream(folder / "phases.arrows", phases().schema) as stream:
        stream.write_table(phases())
    pl.from_arrow(table.drop(["pairs"])).with_columns(
        span=pl.duration(milliseconds="id"),
        category=pl.col("text").cast(pl.Categorical),
        level=pl.col("few").cast(pl.String).cast(pl.Enum(list("43210"))),
    ).write_parquet(folder / "polars.parquet")
    duck = duckdb.connect()
    duck.register("t", table)
    extras = "md5(id::text)::uuid AS u, to_json(few) AS j, to_days(id::int) AS i, '10:00:00+00'::timetz AS z"
    for version in "v1", "v2":
        duck.execute(f"COPY (FROM t) TO '{folder}/duckdb_{version}.parquet' (parquet_version {version})")
    duck.execute(f"COPY (SELECT {extras} FROM t) TO '{folder}/duckdb_extras.parquet'")


def own_types(folder):
    """Types that only their own writer reads back."""
    pl.DataFrame({
        "a": pl.Series([-(2**100), None], dtype=pl.Int128),
        "b": pl.Series([[2**64], None], dtype=pl.List(pl.UInt128)),
        "c": [datetime.timedelta(days=1), None],
    }).write_parquet(folder / "int128.parquet")
    pl.DataFrame({"a": pl.Series([10**38 - 1, -(10**38)], dtype=pl.Int128)}).write_parquet(folder / "long_int128.parquet")
    pl.DataFrame({"a": pl.Series([0, 2**128 - 1], dtype=pl.UInt128)}).write_parquet(folder / "long_uint128.parquet")
    duckdb.execute(f"COPY (SELECT INTERVAL '14 months 3 days 4.005 seconds') TO '{folder}/interval.parquet'")


def plain(values):
    """Python values that are equal just when the Arrow values are."""
    kind = values.type
    if pa.types.is_struct(kind):
        return list(zip(values.is_null().to_pylist(), *map(plain, values.flatten())))
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_time64(kind):
        nanos = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[kind.unit]
        return [v if v is None else v * nanos for v in values.cast(pa.int64()).to_pylist()]
    return [repr(v) for v in values.to_pylist()]


def differences(got, want):
    if got.column_names != want.column_names:
        yield f"columns {got.column_names}, want {want.column_names}"
    for name, g, w in zip(got.column_names, got.columns, want.columns):
        if not g.equals(w) and plain(g) != plain(w):
            first = [(a, b) for a, b in zip(plain(g), plain(w)) if a != b][:1]
            yield f"{name} ({g.type} against {w.type}) differs: {len(g)}, {len(w)} rows, {first}"


def same(label, got, want):
    problems.extend(f"{label}: {difference}" for difference in differences(got, want))


def by_duckdb(path):
    return duckdb.connect().read_parquet(str(path)).to_arrow_table()


def by_polars(path):
    return pl.read_parquet(path).to_arrow()


def attempt(read, path):
    try:
        return read(path)
    except (Exception, pl.exceptions.PanicException):
        return None


# What Spark wrote to int96_from_spark.parquet, of which nanoseconds cannot hold two.
SPARK_MICROS = [1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, None, 9089380393200000000]


def compare_parquet(path, out):
    copy, want = out / (path.name + ".copy"), attempt(pq.read_table, path)
    read = pa.ipc.open_stream(out / (path.name + ".read")).read_all()
    if path.name == "int96_from_spark.parquet":
        want = pa.table({"a": pa.array(SPARK_MICROS, pa.timestamp("us", "UTC"))})
    same(f"{path.name} copied", pq.read_table(copy, page_checksum_verification=True), read if want is None else want)
    if want is None:
        return
    if path.name == "duckdb_extras.parquet":  # pyarrow gives an interval's bytes.
        same("intervals", read.select(["i"]), by_duckdb(path).select(["i"]))
        read = read.set_column(2, "i", want["i"])
    same(f"{path.name} read", read, want)
    for got, field in zip(pq.read_schema(copy), want.schema):
        if got.type != field.type and str(got.type).replace("element", "") != str(field.type).replace("element", ""):
            problems.append(f"{path.name}: {field.name} is {got.type} in the copy, not {field.type}")
    for peer in by_duckdb, by_polars:
        # A peer may misread an unusual original, so it is enough that it agrees with pyarrow.
        if (original := attempt(peer, path)) is not None and any(differences(peer(copy), original)):
            same(f"{path.name} {peer.__name__}", peer(copy), want)


def compare_stream(path, out):
    copy, want = out / (path.name + ".copy"), pa.ipc.open_stream(path).read_all()
    got = pq.read_table(copy)
    same(path.name, got, want)
    if path.stem not in reshaped() and got.schema != want.schema:
        problems.append(f"{path.name}: {got.schema} is not {want.schema}")
    if path.stem == "ordered" and got[0].chunk(0).dictionary != want[0].chunk(0).dictionary:
        problems.append("ordered categories changed their order")
    reference = out / "reference"
    pq.write_table(got, reference)
    for peer in by_duckdb, by_polars:
        if (original := attempt(peer, reference)) is not None:
            same(f"{path.name} {peer.__name__}", peer(copy), original)


def compare(folder, out):
    for pattern, check in ("*.parquet", compare_parquet), ("*.arrows", compare_stream):
        for path in sorted(folder.glob(pattern)):
            try:
                check(path, out)
            except (Exception, pl.exceptions.PanicException) as error:
                problems.append(f"{path.name}: {error!r}")


def filter_(out):
    """Looks for each column's least and greatest value, which statistics must admit."""
    path, duck = out / "pyarrow_default.parquet.copy", duckdb.connect()
    table = pq.read_table(path)
    for name in table.column_names:
        if pa.types.is_nested(table[name].type) or name in ("empty", "nanos", "paris"):
            continue
        for value in pc.min_max(table[name]).values():
            want = pc.sum(pc.equal(table[name], value)).as_py()
            got = (
                pq.read_table(path, columns=[name], filters=pc.field(name) == value).num_rows,
                pl.scan_parquet(path).filter(pl.col(name) == pl.lit(pl.Series(pa.array([value]))).first()).select("id").collect().height,
                duck.execute(f"SELECT count(*) FROM read_parquet('{path}') WHERE {name} = ?", [value.as_py()]).fetchone()[0],
            )
            if got != (want,) * 3:
                problems.append(f"{name} = {value}: {got} rows, want {want}")


{"write": write, "own_types": own_types, "compare": compare, "filter": filter_}[sys.argv[1]](*map(pathlib.Path, sys.argv[2:]))
sys.exit("\n".join(problems) or None)
