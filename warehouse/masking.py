"""Hides secrets in what is kept or shown: the values of variables with secret-looking names, and webhook addresses."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

MASK = "***"
# A shorter value would also be found inside names and numbers, which masking would then change.
SHORTEST_SECRET = 6
_SHORTEST_NUMBER = 12

_SECRET_NAME = re.compile(
    r"(TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|COOKIE|AUTHORIZATION)(_|\d|$)"
    r"|(^|_)(PASS|AUTH|PAT|JWT|DSN|CREDS)(_|\d|$)|_PWD$|CONNECTION_STRING"
    r"|(API|ACCESS|ACCOUNT|AUTH|DEPLOY|ENCRYPTION|LICEN[CS]E|MASTER|PRIVATE|SIGNING|SSH)_?KEYS?(_|\d|$)"
)
# These say something about a secret, and are none.
_ABOUT_A_SECRET = re.compile(r"_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|ENABLED|COUNT)$")
# A SORT_KEY is no secret, but a key that is long and no phrase most likely is.
_KEY_NAME = re.compile(r"(^|_)KEYS?(_|\d|$)")
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{16,}|[A-Za-z]{16,}", re.DOTALL)
# A token may stand alone before the @. A password that repeats the user's name is no secret.
_PASSWORD_IN_URL = re.compile(r"://(?:([^/@\s:]*):(?!\1@)([^/@\s]+)|([^/@\s:]{16,}))@")
# Passwords that everyone knows, and that benchmarks and their tools print as ordinary words.
_WELL_KNOWN = re.compile(
    r"bench(?:mark|house)s?|postgres(?:ql)?|mariadb|mongodb|clickhouse|elastic|password|secret|default|example|testing",
    re.IGNORECASE,
)
_SIGNATURE_IN_URL = re.compile(r"[?&][\w-]*(?:sig|signature|token|secret|api_?key)=([^&\s]+)", re.IGNORECASE)
_CHAT_WEBHOOK = re.compile(r"https://\S*(hooks\.slack\.com/|/api/webhooks/|\.webhook\.office\.com/)\S+")

# Those that a suite has named, beside the environment's.
_added: set[str] = set()


class _Secrets(NamedTuple):
    texts: list[str]
    encoded: list[bytes]


def add_secrets(values: Iterable[str]) -> None:
    """Has these values masked for the rest of this process."""
    _added.update(values)


def secrets_among(variables: Mapping[str, str]) -> set[str]:
    found: set[str] = set()
    for name, value in variables.items():
        found.update(url[2] or url[3] for url in _PASSWORD_IN_URL.finditer(value))
        found.update(_SIGNATURE_IN_URL.findall(value))
        found.update(hook[0] for hook in _CHAT_WEBHOOK.finditer(value))
        words = name.upper()
        is_named_so = _SECRET_NAME.search(words) or (_KEY_NAME.search(words) and _LIKE_A_KEY.fullmatch(value))
        # EOS_TOKEN=128009 is a setting.
        is_number = value.isdecimal() and len(value) < _SHORTEST_NUMBER and "PASS" not in words
        is_path = value.startswith("/") and os.path.exists(value)  # noqa: PTH110 (pathlib raises for long text)
        if is_named_so and not (is_number or is_path or _ABOUT_A_SECRET.search(words)):
            found.add(value)
    return {secret for secret in found if not _WELL_KNOWN.fullmatch(secret)}


def secrets_in_command(command: str) -> set[str]:
    """Those that it sets in the way of `API_TOKEN=value program`."""
    settings = re.findall(r"""(\w+)=(?:'([^']*)'|"([^"$]*)"|([^\s'"$;&|()]+))""", command)
    return secrets_among({name: "".join(value) for name, *value in settings})


class Mask:
    """Masks the secrets that there are when it is made. It is false if there are none."""

    def __init__(self) -> None:
        self._secrets = _spellings(tuple(os.environ.items()), frozenset(_added))

    def __bool__(self) -> bool:
        return bool(self._secrets.texts)

    def text(self, text: str) -> str:
        for secret in self._secrets.texts:
            if secret in text:
                text = re.sub(_pattern(secret), MASK, text)
        return text

    def output(self, output: bytes) -> bytes:
        for secret, encoded in zip(*self._secrets, strict=True):
            if encoded in output:
                output = re.sub(
                    os.fsencode(_pattern(secret)), b"*\0*\0*" if b"\0" in encoded else MASK.encode(), output
                )
        return output

    def blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Masks a file that comes in blocks, between which a secret may be cut."""
        longest = max(map(len, self._secrets.encoded), default=0)
        waiting = b""
        for block in blocks:
            if len(waiting) > longest:
                cut = len(waiting) - longest
                yield waiting[:cut]
                waiting = waiting[cut:]
            waiting = self.output(waiting + block)
        if waiting:
            yield waiting


def masked(text: str) -> str:
    return Mask().text(text)


def _pattern(secret: str) -> str:
    """A password of digits is not masked inside a longer number."""
    return rf"(?<![\d.]){secret}(?!\.?\d)" if secret.isdecimal() else re.escape(secret)


def _forms(secret: str) -> list[str]:
    """As it is, and as it stands in a URL, in JSON, in what shells print of it, and in a UTF-16 log."""
    in_shells = [secret.replace("'", quoted) for quoted in ("'\\''", "'\"'\"'")]
    in_shells.append(re.sub(r'[$`"\\]', r"\\\g<0>", secret))
    wide = ["\0".join(secret)] if len(secret) >= SHORTEST_SECRET else []
    return [secret, quote(os.fsencode(secret), safe=""), json.dumps(secret)[1:-1], *in_shells, *wide]


@lru_cache(maxsize=1)
def _spellings(environment: tuple[tuple[str, str], ...], added: frozenset[str]) -> _Secrets:
    """Output is masked a line at a time, so each line of a secret is one. The longest come first."""
    values = secrets_among(dict(environment)) | added
    lines = {line.strip() for value in values for line in value.splitlines()}
    spelt = {form for line in lines for form in _forms(line)}
    texts = sorted((text for text in spelt if len(text) >= SHORTEST_SECRET), key=lambda text: (-len(text), text))
    return _Secrets(texts, [os.fsencode(text) for text in texts])
