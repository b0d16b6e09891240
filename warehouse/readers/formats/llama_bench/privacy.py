"""Keeps paths, addresses and CPU models out of what is stored, whichever column they stand in."""

import re

_PRIVATE_NAME = re.compile(
    r"(?:cpu|processor|chip|soc|host|machine|node|user|system|os|rpc|compiler)"
    r"(?:_?(?:name|model|info|type|brand|version|id|servers?))?"
    r"|.*(?:path|file|filename|folder|dir|url|repo|address|token|command)"
)
_PRIVATE_TEXT = re.compile(
    r"\.(?:gguf|ggml|bin)\b|(?:^|[\s=(\"'])(?:~|\.{1,2})?/\w|\b[a-z]:[\\/]|^\\\\|://|\bmodels[\\/]"  # paths
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|[\w\]]:\d{4,5}\b"  # addresses
    r"|ryzen|epyc|threadripper|xeon|core\(tm\)|core ultra|\bi[3579][- ]\d{4}|eng sample|processor|genuine|neoverse"
    r"|cortex-|graviton|kunpeng|celeron|pentium|custom apu"
    r'|^\[?\{"',  # an object that a script added, which may hold anything
    re.IGNORECASE,
)


def is_private(text: str) -> bool:
    return bool(_PRIVATE_TEXT.search(text))


class Withholder:
    """Numbers the private values of one input, so that rows which differ only in them stay apart."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {}

    def public(self, name: str, text: str) -> str:
        is_relative_path = name in ("model", "model_type") and re.match(r"[^\s\\/]+[\\/]", text)
        if not (is_private(text) or _PRIVATE_NAME.fullmatch(name) or is_relative_path):
            return text
        numbers = self._numbers.setdefault(name, {})
        return f"withheld-{numbers.setdefault(text, len(numbers) + 1)}"
