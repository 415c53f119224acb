"""Whether a failure is the infrastructure's. Its words can only suggest that; where it came from decides."""

import re
from typing import Literal

from sitegen.signatures.cleaning import without_escapes, without_prefixes
from sitegen.signatures.model import Error, Weight
from sitegen.signatures.surroundings import STEP_START

Origin = Literal[
    "code",
    "machine",  # by its words. The project's code ran into it, and may have caused it
    "outside",  # the runner or a set-up step failed by itself
]

_RUNNER = re.compile(
    r"runner has received a shutdown signal|lost communication with the server|pod failed to come online"
    r"|hudson\.remoting|ChannelClosedException|Agent went offline"
)
_MACHINE = re.compile(
    r"No space left on device|ENOSPC|not enough space on the disk|Disk quota exceeded"
    r"|No CUDA GPUs are available|uncorrectable ECC"
)
_NETWORK = re.compile(
    r"Temporary failure (?:in name resolution|resolving)|Could not resolve host|EAI_AGAIN"
    r"|(?i:API rate limit exceeded|toomanyrequests)"
)
# These are everyday words in a test, or in a script that tries the project's own server.
_DOWNLOAD = re.compile(
    r"(?i:(?:failed|unable) to (?:download|fetch|pull|upload|connect)|error (?:while )?(?:fetching|cloning))"
    r"|Error response from daemon|Cannot connect to the Docker daemon|unable to access|RPC failed|early EOF"
    r"|(?i:credentials|AccessDenied|(?:connection|operation|read) (?:reset|timed out)|TLS handshake)"
    r"|ECONNRESET|ETIMEDOUT|curl: \((?:6|7|28|35|56)\)|Bad Gateway|Service Unavailable|Gateway Time-?out"
)
_ASKED_WRONGLY = re.compile(
    r"(?i)\b404\b|not found|manifest unknown|no such (?:image|file|container)|does not exist|invalid"
    r"|localhost|127\.0\.0\.1|\[::1\]"
)
CHECK = re.compile(r"(?i)assert|\bexpect|\bwant\b|^not ok|^FAIL\b")
_DOWNLOADER = re.compile(r"curl: |fatal: |npm (?:ERR!|error)|E: |(?:docker: )?Error response from daemon")
# An installer's last line is seldom its reason: pip goes on to say that the package does not exist.
_GAVE_UP = re.compile(
    r"Retry\(total=0,.{0,400}(?:name resolution|ReadTimeoutError|ConnectionResetError)"
    r"|npm (?:ERR!|error) code (?:ECONNRESET|ETIMEDOUT|EAI_AGAIN|E50[234])\b"
)
_SHELL_KEYWORDS = re.compile(r"^(?:(?:if|then|elif|else|fi|do|done|!)(?: +|$))+")
_SETUP = re.compile(
    r"(?:sudo )?(?:python[\d.]* -m |uv )?(?:"
    r"[\w-]+/[\w./-]*(?:checkout|setup|cache|artifact|login|install|credentials|toolchain)[\w./-]*@\S+$"
    r"|(?:pip3?|pipx|npm|yarn|pnpm|bundle|gem|composer|poetry|brew|choco|conda|mamba|micromamba|rustup|uv) "
    r"(?:install|ci|sync|env|create|update|toolchain)"
    r"|(?:apt|apt-get|apk|dnf|yum|curl|wget|git|cd|set|export|echo|mkdir|source|tar|unzip|chmod)\b"
    r"|docker (?:pull|login)|go mod download|cargo fetch|dotnet restore|npx playwright install|#|-|\[|test )"
)
_LONGEST_WHOLE_TEXT = 30_000  # a longer one is the end of a step, whose start is cut off


def origin_of(error: Error, text: str, *, in_test: bool) -> Origin:
    words = " ".join([error.text, *error.detail[:1]])
    if CHECK.search(error.text):  # it quotes the words
        return "code"
    is_the_machines = any(pattern.search(words) for pattern in (_RUNNER, _MACHINE, _NETWORK))
    if in_test or any(not frame.is_library for frame in error.frames):
        return "machine" if is_the_machines else "code"
    if _RUNNER.search(words) or (
        _MACHINE.search(words) and error.weight in (Weight.MENTION, Weight.TOOL, Weight.VERDICT)
    ):
        return "outside"
    may_be_a_download = is_the_machines or (_DOWNLOAD.search(words) and not _ASKED_WRONGLY.search(words))
    if (may_be_a_download or _GAVE_UP.search(text)) and _is_in_setup(error, text):
        return "outside"
    return "machine" if is_the_machines else "code"


def _is_in_setup(error: Error, text: str) -> bool:
    """Actions echoes each step's script. Before the first step, the runner fetches actions and images."""
    if STEP_START not in text:
        is_a_tools = _DOWNLOADER.match(error.text) or f"##[error]{error.message}" in text
        return bool(is_a_tools) and len(text) < _LONGEST_WHOLE_TEXT
    step = without_prefixes(without_escapes(text)).partition(STEP_START)[2]
    script = re.split(r"\n(?:shell: |with:|env:|##\[endgroup\])", step.replace("\r", ""), maxsplit=1)[0]
    commands = (
        _SHELL_KEYWORDS.sub("", command.strip())
        for command in re.split(r"\n|&&|\|\||;", script.replace("\\\n", " "))
    )
    return all(_SETUP.match(command) for command in commands if command)
