"""Writes docs/commands.md from the commands' own help: python -m tests.regenerate"""

from pathlib import Path

import typer

from benchhouse.cli import build_app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
SHARED = ("home", "format")
INTRODUCTION = """\
# Commands

Every command takes `--home DIR`, which names [the warehouse](warehouse.md). Those that print rows take
`--format table|md|csv|json`. RUN, A and B are [selectors](selectors.md). Results go to stdout; progress, warnings and
errors to stderr. `benchhouse --install-completion` sets up your shell.

| exit | means |
|---|---|
| 0 | success |
| 1 | a failed run, a regression, or damage |
| 2 | bad input or usage, or too little evidence |
| 130 | Ctrl-C |
| 141 | the program that read the output has ended, as `head` does |

This page is generated from `--help`, by `python -m tests.regenerate`.
"""


def commands():
    return dict(sorted(typer.main.get_command(build_app()).commands.items()))


def example_of(command):
    return command.help.partition("Example: ")[2].strip()


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def page():
    parts = [INTRODUCTION, ", ".join(f"[`{name}`](#{name})" for name in commands()) + "\n"]
    for name, command in commands().items():
        context = typer.Context(command, info_name=f"benchhouse {name}")
        records = [param.get_help_record(context) for param in command.params if param.name not in SHARED]
        rows = [f"| `{cell(flag)}` | {cell(text)} |" for flag, text in filter(None, records)]
        parts += [
            f"## {name}\n",
            command.help.partition("\b")[0].strip() + "\n",
            f"```sh\n{example_of(command)}\n```\n",
        ]
        parts += ["\n".join(["| argument | meaning |", "|---|---|", *rows]) + "\n"] if rows else []
    return "\n".join(parts)
