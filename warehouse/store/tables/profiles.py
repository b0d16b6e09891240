"""Op profiles."""

TABLES = {
    "ops": {
        "run_id": "VARCHAR",
        "seq": "BIGINT",
        "device": "VARCHAR",
        "op": "VARCHAR",
        "names": "VARCHAR",
        "dims": "VARCHAR",
        "dtypes": "VARCHAR",
        "strides": "VARCHAR",
        "kernel": "VARCHAR",
        "usec": "DOUBLE",
        "cycles": "BIGINT",
        "calls": "BIGINT",
        "pmu": "BIGINT[]",
        "is_batch": "BOOLEAN",
    },
    "spans": {
        "run_id": "VARCHAR",
        "device": "VARCHAR",
        "thread": "BIGINT",
        "event": "VARCHAR",
        "start_cycles": "BIGINT",
        "end_cycles": "BIGINT",
    },
}
