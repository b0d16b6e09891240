"""Where the warehouse and the current project are."""

import os
from pathlib import Path

from warehouse.errors import StoreError

SUITE_FILE = "benchhouse.toml"

Home = str | os.PathLike[str] | None


def project_folder() -> Path | None:
    """The nearest folder, from the current one upwards, that holds a benchhouse.toml."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / SUITE_FILE).is_file()), None)


def resolve_home(home: Home = None) -> str:
    """The given home, else $BENCHHOUSE_HOME, else .benchhouse in the project, else the user's data folder."""
    if chosen := home or os.environ.get("BENCHHOUSE_HOME"):
        return str(Path(chosen).expanduser().resolve())
    if project := project_folder():
        return str(project / ".benchhouse")
    import platformdirs

    return platformdirs.user_data_dir("benchhouse")


def local_folder(home: Home = None) -> Path:
    """The folder on this machine for what belongs to a home: Prefect's database, worktrees, scratch files."""
    folder = Path(resolve_home(home))
    try:
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StoreError(
            f"cannot create the warehouse: {error.strerror}",
            source=str(folder),
            remedy="Choose a writable folder with --home or BENCHHOUSE_HOME.",
        ) from error
    return folder
