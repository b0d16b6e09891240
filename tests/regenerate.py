"""Brings the generated files up to date: python -m tests.regenerate

They are docs/commands.md, docs/views.md and the promised interface, from which no line is ever taken.
"""

import tempfile

from tests.manual import commands_page
from tests.promises import interface, views_page
from warehouse.store.database import Database

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty, Database(empty) as database:
        names = sorted(interface.promised() | interface.current(database))
        interface.SNAPSHOT.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
        views_page.PAGE.write_text(views_page.page(database), encoding="utf-8")
    commands_page.PAGE.write_text(commands_page.page(), encoding="utf-8")
