"""The forms that the Prefect UI shows for a custom run. A field selects among what the suite has; none is a command."""

from typing import Any

from prefect import Flow

from flows.suite.config import MOST_REPEATS, Suite


def run_form(suite: Suite, flow: Flow[..., Any]) -> dict[str, Any]:
    """A field for each parameter of the flow, as a plain input rather than as a choice between it and None."""
    fields, names = _fields(suite), flow.parameters.properties
    return {
        "type": "object",
        "title": "Parameters",
        "properties": {name: fields[name] | {"title": name, "position": place} for place, name in enumerate(names)},
        "required": flow.parameters.required,
        "additionalProperties": False,
    }


def _fields(suite: Suite) -> dict[str, dict[str, Any]]:
    text, texts = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
    count = {"type": "integer", "minimum": 1}
    backends = {"type": "array", "items": {"type": "string", "enum": list(suite.backends)}}
    repeats = f"Each repeat is a run of its own. Empty means {suite.repeats or 1}, or in turns as many as it takes."
    fields: dict[str, tuple[dict[str, Any], str]] = {
        "backends": (backends, "None chosen means all. What a backend needs runs too."),
        "ref": (text, f"A branch, tag or commit. Empty means {suite.follow or 'the folder as it is'}."),
        "against": (text, "Another commit to measure in turns with it, and to compare it with."),
        "benchmarks": (texts, "Only these: part of a name, or a whole one with * and ?."),
        "repeats": (count | {"maximum": MOST_REPEATS}, repeats),
        "label": (text, "A name to select the runs by."),
        "good": (text, "A commit from before the change."),
        "bad": (text, "A commit from after it."),
        "benchmark": (text, "A name, part of one, or one with * and ?."),
        "params": (texts, "KEY=VALUE each. Empty means the params with the clearest change."),
        "commits": (text, "A range such as v1.4..main."),
        "every": (count, "Only every Nth commit."),
        "max_commits": (count, "Stop after so many commits."),
        "retry_failed": ({"type": "boolean"}, "Try commits again that failed before."),
    }
    return {name: kind | {"description": description} for name, (kind, description) in fields.items()}
