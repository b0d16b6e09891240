"""Tells where in a shell command a quoted word can be put."""

import re

_IN_DOUBLE_QUOTES = re.compile(r'\\.?|\$\(|["`]', re.DOTALL)
_OUTSIDE_QUOTES = re.compile(r"""\\.?|'[^']*'?|(?<![^\s;&|(])#[^\n]*|<<|[()"`]""", re.DOTALL)


def ends_unquoted(start: str) -> bool:
    """Whether the shell would take a quote after `start`, the beginning of a command, as opening a quoted word.

    It would not within quotes, backticks or a comment, or after a backslash. All that follows the start of a
    here-document is taken for a part of it.
    """
    opened: list[str] = []
    position = 0
    while found := (_IN_DOUBLE_QUOTES if opened[-1:] == ['"'] else _OUTSIDE_QUOTES).search(start, position):
        token, position = found[0], found.end()
        is_open_ended = token == "\\" or token[0] == "#" or (token[0] == "'" and token.count("'") == 1)
        if token == "<<" or (is_open_ended and position == len(start)):
            return False
        if opened[-1:] == [token]:
            opened.pop()
        elif token in ('"', "`"):
            opened.append(token)
        elif token in ("(", "$("):
            opened.append(")")
    return "`" not in opened and opened[-1:] != ['"']
