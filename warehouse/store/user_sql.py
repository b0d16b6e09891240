"""Runs a user's SQL, which may only read."""

import duckdb

from warehouse.errors import InputError
from warehouse.rows import Rows
from warehouse.store.database import Database


def run_user_sql(database: Database, sql: str) -> Rows:
    try:
        statements = database.connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise InputError("only one query at a time can run here", remedy="Start it with SELECT, FROM or WITH.")
        return database.query(sql)
    except duckdb.Error as error:
        raise InputError(str(error), remedy="`benchhouse sql 'SHOW TABLES'` lists the views.") from error
