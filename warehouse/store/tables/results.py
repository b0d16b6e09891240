"""Measured values."""

TABLES = {
    "results": {
        "run_id": "VARCHAR",
        "series_id": "VARCHAR",
        "seq": "BIGINT",
        "format": "VARCHAR",
        "benchmark": "VARCHAR",
        "params": "MAP(VARCHAR, VARCHAR)",
        "occurrence": "BIGINT",
        "metric": "VARCHAR",
        "unit": "VARCHAR",
        "value": "DOUBLE",
        "estimator": "VARCHAR",
        "low": "DOUBLE",
        "high": "DOUBLE",
        "stddev": "DOUBLE",
        "n": "BIGINT",
        "samples": "DOUBLE[]",
        "higher_is_better": "BOOLEAN",
        "is_primary": "BOOLEAN",
        "tags": "MAP(VARCHAR, VARCHAR)",
    },
}
