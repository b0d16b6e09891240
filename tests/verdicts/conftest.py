import pytest

from tests.verdicts.landing import Lab


@pytest.fixture
def lab(home):
    return Lab(home)


@pytest.fixture
def sql(sql, lab):
    def query(text, *parameters):
        lab.land()
        return sql(text, *parameters)

    return query


@pytest.fixture
def cli(cli, lab):
    def run(*arguments):
        lab.land()
        return cli(*arguments)

    return run


@pytest.fixture
def deltas(sql):
    return lambda a="label=a", b="label=b": sql("FROM ab_delta($1, $2)", a, b)


@pytest.fixture
def by_name(deltas):
    """The rows of ab_delta by benchmark name."""
    return lambda *sides: {row["benchmark"]: row for row in deltas(*sides)}
