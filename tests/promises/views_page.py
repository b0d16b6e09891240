"""Writes docs/views.md from the comments in sql/: python -m tests.regenerate"""

from pathlib import Path

from warehouse.store.querying.column_docs import describe_view, public_views

PAGE = Path(__file__).parents[2] / "docs" / "views.md"
FIRST = ("runs", "results")
INTRODUCTION = """\
# Views

Every figure that benchhouse reports comes from one of these views and table macros. [sql.md](sql.md) shows how to
query them, and [selectors.md](selectors.md) what a macro's `selector`, `a` and `b` can be.
`benchhouse sql --views NAME` prints the same for one view.

This page is generated from the comment that heads each file in `sql/`, by `python -m tests.regenerate`.
"""


def page(database):
    views = public_views()
    names = [*FIRST, *(name for name in views if name not in FIRST)]
    parts = [INTRODUCTION, ", ".join(f"[`{name}`](#{name})" for name in names) + "\n"]
    said = set()
    for name in names:
        view, columns = views[name], describe_view(database, name).values
        known = [f"`{column}`" for column, _, meaning in columns if (column, meaning) in said]
        by_meaning = {}
        for column, kind, meaning in columns:
            if (column, meaning) not in said:
                said.add((column, meaning))
                by_meaning.setdefault(meaning or "", {})[f"`{column}`"] = kind
        lines = [
            f"| {', '.join(kinds)} | {', '.join(dict.fromkeys(kinds.values()))} | {meaning.replace('|', '&#124;')} |\n"
            for meaning, kinds in by_meaning.items()
        ]
        parts += [f"## {name}\n", ("" if view.parameters is None else f"`{view.usage}`. ") + f"{view.summary}\n"]
        parts += [f"```sql\n{view.example}\n```\n"] if view.example else []
        parts += ["| column | type | meaning |\n|---|---|---|\n" + "".join(lines)] if lines else []
        parts += [f"{'Also, as' if lines else 'As'} above: {', '.join(known)}.\n"] if known else []
    return "\n".join(parts)
