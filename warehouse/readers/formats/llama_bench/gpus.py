"""Markdown does not name the GPU, but the text around it often does."""

import re

CUES = ("Device 0", "ggml_vulkan", "ggml_metal", "ggml_opencl")

# Much quicker to rule out than the patterns.
_WORDS = ("Device ", "ggml_", "Vulkan", ":gpu:", "NVIDIA", "Radeon", "Apple", "Intel")
_ANNOUNCED = re.compile(
    r"^\s*Device \d+: ([^,|]+),"
    r"|(?:ggml_vulkan: \d+ =|^Vulkan\d+:) ([^|]{1,200}?)(?: \([^()|]*\))? \| uma"
    r"|ggml_metal\w*: GPU name:\s+(?:MTL\d+ \()?(?!MTL\d)([^()\\\"]+)"
    r"|ggml_opencl: (?:selecting )?device: '([^']+)'"
    r"|\[\w+:gpu:\d+\]\|\s*([^|]+)\|"
)
_MENTIONED = re.compile(
    r"NVIDIA (?:GeForce |Quadro |Tesla )?(?:[RG]TX )?(?:PRO )?[A-Z]{0,2}\d{1,4}S?(?: Ti| SUPER| Super| Ada)*\b"
    r"|AMD Radeon (?:RX |PRO |AI PRO )?[A-Z]?\d{3,4}[A-Z]?(?: XTX?| GRE)?"
    r"|Apple M\d+(?: Pro| Max| Ultra)?"
    r"|Intel(?:\(R\))? Arc(?:\(TM\))? (?:Pro )?[A-Z]?\d+[A-Z]?"
)


class Gpus:
    """Follows which GPUs the run in progress announced."""

    def __init__(self) -> None:
        self._announced: list[str] = []
        self._mentioned: set[str] = set()
        self._is_used = False

    def take(self, line: str) -> None:
        if not any(word in line for word in _WORDS):
            return
        if found := _ANNOUNCED.search(line):
            if self._is_used:
                self._announced, self._is_used = [], False
            self._announced.append(next(name for name in found.groups() if name).strip())
        else:
            self._mentioned.update(_MENTIONED.findall(line))

    def current(self) -> str:
        self._is_used = True
        return ", ".join(self._announced)

    def only_one_mentioned(self) -> str:
        return next(iter(self._mentioned)) if len(self._mentioned) == 1 else ""
