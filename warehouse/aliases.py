"""The [aliases] of the current project: benchmark names that the speedup report takes as one."""

import tomllib

from warehouse.errors import InputError
from warehouse.home import SUITE_FILE, project_folder


def project_aliases() -> dict[str, str]:
    """From each alternative name, as written, to its canonical name. Empty outside a project."""
    project = project_folder()
    if project is None:
        return {}
    path = project / SUITE_FILE
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("aliases", {})
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read its aliases: {error}", source=str(path), remedy="Mend the file.") from error
    if not isinstance(table, dict) or not all(_is_list_of_names(names) for names in table.values()):
        raise InputError(
            "[aliases] must give a list of names for each name",
            source=str(path),
            remedy='Write each as forward_pass = ["mlp_forward"].',
        )
    aliases: dict[str, str] = {}
    for canonical, names in table.items():
        for name in names:
            if aliases.setdefault(name, canonical) != canonical:
                raise InputError(
                    f"the alias {name!r} stands for both {aliases[name]!r} and {canonical!r}",
                    source=str(path),
                    remedy="Keep it in one list.",
                )
    return aliases


def _is_list_of_names(names: object) -> bool:
    return isinstance(names, list) and all(isinstance(name, str) for name in names)
