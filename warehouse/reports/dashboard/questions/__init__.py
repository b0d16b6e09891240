"""What a page can ask. A question has a name and a key, which is a few strings such as a series id or two selectors."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence

from warehouse.errors import InputError
from warehouse.reports.dashboard.asking import Answer, Asking, Keys
from warehouse.reports.dashboard.bundle import Key
from warehouse.reports.dashboard.questions import comparisons, overview, profiles, runs, scaling, series, views

# Bounds the rows that are held at once.
KEYS_A_QUERY = 1000

# These take the parts of one key.
_SINGLY: dict[str, Callable[..., Answer]] = {
    "overview": overview.overview,
    "findings": overview.findings,
    "suspects": overview.suspects,
    "standing": overview.standing,
    "changes": overview.changes,
    "causes": overview.causes,
    "series": series.all_series,
    "moved": series.moved,
    "pairs": comparisons.pairs,
    "choices": comparisons.choices,
    "compare": comparisons.compare,
    "explanation": comparisons.explanation,
    "profiles": profiles.all_profiles,
    "profile": profiles.profile,
    "rivals": scaling.rivals,
    "speedup": scaling.speedup,
    "unpaired": scaling.unpaired,
    "crossovers": scaling.crossovers,
    "sweeps": scaling.all_sweeps,
    "sweep": scaling.sweep,
    "runs": runs.all_runs,
    "views": views.all_views,
    "columns": views.columns,
}
# These take many ids, and leave out those that they do not know.
_TOGETHER: dict[str, Callable[[Asking, Keys], Mapping[str, Answer]]] = {
    "trend": series.trends,
    "run": runs.fields,
    "details": runs.details,
}


def answers(asking: Asking, question: str, keys: Sequence[Key]) -> Iterator[tuple[Key, Answer]]:
    """An answer that is refused, as for a selector that matches nothing, has only the `refusal`."""
    if question in _TOGETHER and all(len(key) == 1 for key in keys):
        for start in range(0, len(keys), KEYS_A_QUERY):
            found = _TOGETHER[question](asking, Keys(name for (name,) in keys[start : start + KEYS_A_QUERY]))
            yield from (((name,), answer) for name, answer in found.items())
        return
    ask = _SINGLY.get(question)
    for key in keys:
        if not ask or len(key) + 1 != len(inspect.signature(ask).parameters):
            raise InputError(f"there is no question {question!r} with such a key", remedy="Reload the page.")
        try:
            yield key, ask(asking, *key)
        except InputError as error:
            yield key, {"refusal": str(error)}
