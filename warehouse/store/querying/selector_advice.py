"""Says what to do about a selector that matches nothing or has two meanings. sql/staging/selectors/ says which."""

import re
from collections.abc import Callable

from warehouse.errors import InputError
from warehouse.rows import Rows

EMPTY = "The warehouse is empty: land runs with `benchhouse run` or `benchhouse ingest`."
_NO_MATCH = re.compile(r'no run matches "(.*)"', re.DOTALL)
_NEWEST = """
SELECT concat_ws(
    ' ', run_id, 'suite=' || suite, 'backend=' || backend, 'label=' || label,
    'commit=' || if(is_hash(commit_sha), commit_sha[:10], commit_sha), status
) AS run
FROM runs ORDER BY landed_at DESC LIMIT 5
"""


def with_advice(error: Exception, query: Callable[..., Rows]) -> InputError:
    """The error that a macro raised. One that is not about a selector gets no remedy."""
    cause = str(error).removeprefix("Invalid Input Error: ")
    if cause.startswith("no ok run matches "):
        return InputError(cause, remedy="`benchhouse log RUN` shows what went wrong.")
    if '" could mean ' in cause:
        return InputError(cause, remedy="Write more of it, or name the key: label=LABEL, or run_id=ID.")
    if not (unmatched := _NO_MATCH.fullmatch(cause)):
        return InputError(cause)
    newest = query(_NEWEST).column("run")
    advice = ["\n    ".join(["The newest runs are:", *newest]) if newest else EMPTY]
    if query("SELECT names_a_commit($1)", unmatched[1]).values[0][0]:
        advice.insert(0, "`benchhouse run --ref REF` measures a commit.")
    return InputError(cause, remedy="\n  ".join(advice))
