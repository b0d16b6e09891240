"""Op profiles. The views over these tables, in sql/staging/profiles/, describe the columns."""

_GROUP = {
    "run_id": "VARCHAR",
    "device": "VARCHAR",
    "category": "VARCHAR",
    "op": "VARCHAR",
    "dims": "VARCHAR",
    "dtypes": "VARCHAR",
    "code_path": "VARCHAR",
}

TABLES = {
    "ops": _GROUP
    | {
        "seq": "BIGINT",
        "names": "VARCHAR",
        "strides": "VARCHAR",
        "kernel": "VARCHAR",
        "usec": "DOUBLE",
        "cycles": "BIGINT",
        "calls": "BIGINT",
        # The longest call of a row that stands for several.
        "max_usec": "DOUBLE",
        "pmu": "BIGINT[]",
        "batch_seq": "BIGINT",
        "start_cycles": "BIGINT",
        "start_ns": "BIGINT",
        "duration_ns": "BIGINT",
        "thread": "BIGINT",
        "details": "VARCHAR",
        # With `details`, these let `op_line` write a Hexagon op as its log did.
        "buffers": "VARCHAR",
        "layout": "VARCHAR",
        "layer_path": "VARCHAR",
        "stack": "VARCHAR",
    },
    # A row without an event marks where a thread's records were lost.
    "spans": {
        "run_id": "VARCHAR",
        "device": "VARCHAR",
        "thread": "BIGINT",
        "event": "VARCHAR",
        "info": "BIGINT",
        "start_cycles": "BIGINT",
        "end_cycles": "BIGINT",
        "batch_seq": "BIGINT",
        "first_seq": "BIGINT",
        "last_seq": "BIGINT",
    },
    # Sums over a run's ops, made at landing. Rollups read these, and they stay when `prune` drops the ops.
    "op_totals": _GROUP
    | {
        "first_seq": "BIGINT",
        "calls": "BIGINT",
        "tot_usec": "DOUBLE",
        "max_usec": "DOUBLE",
        "tot_cycles": "BIGINT",
        "max_cycles": "BIGINT",
        "clocked_calls": "BIGINT",
        "tot_mhz": "DOUBLE",
        "pmu_calls": "BIGINT",
        "tot_pmu": "BIGINT[]",
        "max_pmu": "BIGINT[]",
    },
}

# Text that repeats from row to row reaches the writer as Arrow dictionaries, which it need not hash again.
_REPEATED = (*_GROUP, "names", "strides", "kernel", "buffers", "layout", "layer_path", "stack")
DICTIONARY_COLUMNS = {"ops": _REPEATED, "spans": ("run_id", "device", "event")}

# BYTE_STREAM_SPLIT would be smaller for some columns, but Spark cannot read it.
_DELTA = "DELTA_BINARY_PACKED"

# Options for pyarrow's ParquetWriter. Statistics cost more time than the rest, so only filtered columns have them.
WRITER_OPTIONS = {
    "ops": {
        "use_dictionary": [*_REPEATED, "usec", "max_usec", "calls", "thread"],
        "column_encoding": dict.fromkeys(
            ("seq", "batch_seq", "start_cycles", "start_ns", "cycles", "duration_ns", "pmu.list.element"), _DELTA
        ),
        "write_statistics": ["run_id", "seq"],
    },
    "spans": {
        "use_dictionary": [*DICTIONARY_COLUMNS["spans"], "thread", "info"],
        "column_encoding": dict.fromkeys(("start_cycles", "end_cycles", "batch_seq", "first_seq", "last_seq"), _DELTA),
        "write_statistics": ["run_id", "batch_seq"],
    },
}
