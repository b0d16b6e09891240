"""Keeps paths, addresses and CPU models out of what is stored, whichever column they stand in."""

import re

_PRIVATE_NAME = re.compile(
    r"(?:cpu|processor|chip|soc|host|machine|node|user|system|os|rpc)(?:_?(?:name|model|info|type|servers?))?"
    r"|.*(?:path|file|filename|folder|dir|url|repo|address|token|command)"
)
_PRIVATE_TEXT = re.compile(
    r"\.(?:gguf|ggml|bin)\b|(?:^|[\s=(\"'])(?:~|\.{1,2})?/\w|\b[a-z]:[\\/]|^\\\\|://|\bmodels[\\/]"  # paths
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|[\w\]]:\d{4,5}\b"  # addresses
    r"|ryzen|epyc|threadripper|xeon|core\(tm\)|core ultra|\bi[3579][- ]\d{4}|eng sample|processor|genuine|neoverse",
    re.IGNORECASE,
)


def is_private(text: str) -> bool:
    return bool(_PRIVATE_TEXT.search(text))


class Withholder:
    """Numbers the private values of one input, so that rows which differ only in them stay apart."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {}

    def public(self, name: str, text: str) -> str:
        if not (is_private(text) or _PRIVATE_NAME.fullmatch(name)):
            return text
        numbers = self._numbers.setdefault(name, {})
        return f"withheld-{numbers.setdefault(text, len(numbers) + 1)}"
