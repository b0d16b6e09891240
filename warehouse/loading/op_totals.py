"""The sums that `op_totals` stores. sql/staging/profiles/summed_ops.sql makes the same ones from chosen ops."""

import polars as pl

_GROUP = ("device", "category", "op", "dims", "dtypes", "code_path")
_OPTIONAL = dict.fromkeys(_GROUP, pl.Categorical()) | {
    "cycles": pl.Int64(),
    "max_usec": pl.Float64(),
    "pmu": pl.List(pl.Int64),
}


def totals_of(ops: pl.DataFrame) -> pl.DataFrame:
    """One row a group. `rows` counts the op rows in it, which `calls` does not where a row is a summary."""
    ops = ops.with_columns(pl.lit(None, kind).alias(name) for name, kind in _OPTIONAL.items() if name not in ops)
    usec, cycles, calls = pl.col("usec"), pl.col("cycles"), pl.col("calls")
    mhz = pl.when(usec > 0).then(cycles / usec)
    each = ops.lazy().select(
        *(name for name in _GROUP if name != "dtypes"),
        "calls",
        # A batch has its event counts there, which would give each a group of its own.
        dtypes=pl.when(pl.col("category") != "batch").then("dtypes"),
        rows=pl.lit(1, pl.Int64),
        first_seq="seq",
        tot_usec=usec,
        max_usec=pl.when(calls == 1).then(usec).otherwise("max_usec"),
        tot_cycles=cycles,
        max_cycles=cycles,
        clocked_calls=mhz.is_not_null().cast(pl.Int64),
        tot_mhz=mhz,
        pmu_calls=pl.col("pmu").is_not_null().cast(pl.Int64),
        tot_pmu="pmu",
        max_pmu="pmu",
    )
    return _summed(each, _counter_count(ops["pmu"]))


def merged_totals(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([first, second])
    return _summed(both.lazy(), _counter_count(both["tot_pmu"]))


def _counter_count(counters: pl.Series) -> int:
    return 0 if counters.null_count() == len(counters) else counters.to_frame().select(pl.all().list.len().max()).item()


def _summed(totals: pl.LazyFrame, counters: int) -> pl.DataFrame:
    counter_columns = {
        f"{name}{index}": pl.col(name).list.get(index, null_on_oob=True)
        for name in ("tot_pmu", "max_pmu")
        for index in range(counters)
    }
    sums = (
        totals.with_columns(**counter_columns)
        .group_by(_GROUP)
        .agg(
            pl.col("first_seq").min(),
            pl.col("calls", "rows", "tot_usec", "tot_cycles", "clocked_calls", "tot_mhz", "pmu_calls").sum(),
            pl.col("max_usec", "max_cycles").max(),
            pl.col("tot_usec").is_not_null().any().alias("is_timed"),
            pl.col("^tot_pmu[0-9]+$").sum(),
            pl.col("^max_pmu[0-9]+$").max(),
        )
    )

    def as_list(name: str) -> pl.Expr:
        if not counters:
            return pl.lit(None, pl.List(pl.Int64))
        return pl.when(pl.col("pmu_calls") > 0).then(pl.concat_list(f"^{name}[0-9]+$"))

    return (
        sums.with_columns(
            tot_usec=pl.when("is_timed").then("tot_usec"),
            tot_cycles=pl.when(pl.col("max_cycles").is_not_null()).then("tot_cycles"),
            tot_pmu=as_list("tot_pmu"),
            max_pmu=as_list("max_pmu"),
        )
        .drop("is_timed", *counter_columns)
        .sort("first_seq")
        .collect()
    )
