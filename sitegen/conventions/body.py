"""What an issue's body says, whoever wrote it, and which issue a text refers to."""

import html
import re
from itertools import pairwise

from msgspec import Struct

from sitegen.config import Convention
from sitegen.conventions.bot import ReportedCounts, read_counts
from sitegen.conventions.markdown import Block, blocks, without_inline_code
from sitegen.conventions.pasted import holds_a_report, pasted_in
from sitegen.conventions.platforms import PlatformList, read_platforms
from sitegen.model import Citation
from sitegen.text import unique_logins, unix_newlines

MAX_BODY_LENGTH = 262_144  # four times what GitHub accepts
_MAX_CC = 200

PLATFORMS_LINE = re.compile(r"^[ \t]*(?:\*\*)?platforms(?:\*\*)?:(?:\*\*)?(.*)", re.IGNORECASE | re.MULTILINE)
_FIELD_LINE = re.compile(r"^[ \t]*(?:platforms:|cc @|test file path:).*", re.IGNORECASE | re.MULTILINE)
_BULLETS = re.compile(r"\n?(?:\n[ \t]*[*-] [^\n]{1,40}(?=\n|\Z))+")
_FILE = re.compile(
    r"^[ \t]*(?:\*\*)?Test file(?: path)?:(?:\*\*)? *`?([^\s`]{1,300}+)(?![^\s`])",
    re.IGNORECASE | re.MULTILINE,
)
_CC = re.compile(r"(?:^|[\s/(])cc\b(.*(?:\n[ \t]*@.*)*)", re.IGNORECASE | re.MULTILINE)
# Not an e-mail address, a path, or a decorator such as @unittest.skip or @skipIf(...).
_MENTION = re.compile(r"(?<![\w./@`-])@([A-Za-z\d][\w-]{0,38}+(?:/[\w-]{1,100}+)?+)(?![\w(/]|\.\w)")
_URL = re.compile(r"https?://[^\s<>\"'`()\[\]]+")
_CI_URL = re.compile(r"/(?:runs|jobs?|builds|pipelines|log)/|/flakytest\?|/failure[/?]")
_REPRO_FOOTER = re.compile(r"To execute this test, run the following from the base repo dir:\s+(\S.*)")
_REPRO_LABEL = re.compile(
    r"^[ \t#*]*(?:(?:steps |command )?to reproduce|repro(?:duce|duction)?(?: line| command)?)[:* \t]*+"
    r"(?:\n?[ \t]*`([^`\n]+)`|\s*+\Z)",
    re.IGNORECASE | re.MULTILINE,
)
# Not pytest's mark on the line of source above its error.
_QUOTATION = re.compile(r"^ {0,3}>(?!.*\nE  )(?: ?>(?= [^ ]|$))* ?", re.MULTILINE)
_ONE_LINE = re.compile(r"```([^`\n]+)```")
_PREFORMATTED = re.compile(r"<pre>(?:<code>)?((?:[^<]++|<(?!/?(?:pre|code)>))*+)")
_SOURCE_CODE = {"python", "py", "cpp", "c++", "diff", "yaml"}

_ISSUE_URL = re.compile(
    r"https?://[\w.-]{1,100}(?::\d+)?/(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})/issues/(?P<number>\d{1,9})\b"
)
_TRACKER_URL = re.compile(
    r"https?://(?P<host>[\w.-]{1,100})/(?:(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})/pull/"
    r"|[\w./-]{0,100}?(?:(?:issues?|bugs?|browse|show_bug\.cgi\?id|detail\?id)[/=]?)(?:[A-Z]\w{1,20}-)?"
    r"|(?<=bug\.com/))(?P<number>\d{1,9})\b"
)
_SHORT_REFERENCE = re.compile(
    r"(?:\b(?:gh|issue)[ #-]{0,2}|\b(?:pr|bug|see|ref)#"
    r"|(?<![\w/.-])(?P<repository>(?:[\w-]{1,100}/)?[a-z][\w.-]{1,100})#|(?<![\w&/])#)"
    r"(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)


class Body(Struct, frozen=True):
    prose: str  # the Markdown outside code blocks, less the lines that are read as fields
    platforms: PlatformList
    counts: ReportedCounts | None
    log_urls: tuple[str, ...]
    excerpts: tuple[str, ...]  # text that may hold an error
    repro: str | None
    file: str | None
    cc: tuple[str, ...]


def read_body(markdown: str, convention: Convention) -> Body:
    markdown = unix_newlines(markdown[:MAX_BODY_LENGTH])
    parts = blocks(markdown)
    prose = "\n".join(part.text for part in parts if not part.is_code)
    fields, file = convention.fields, _FILE.search(prose)
    platforms = _field_in(markdown, fields.platforms) or _platforms_in(prose)
    urls = (url.rstrip(".,;:") for url in _URL.findall(prose) if _CI_URL.search(url))
    cc_lines = " ".join(_CC.findall(without_inline_code(prose)))
    repro = _field_in(markdown, fields.repro) or find_repro(markdown) or _labelled_repro(parts)
    return Body(
        prose=_FIELD_LINE.sub("", prose).strip(),
        platforms=read_platforms(platforms, convention),
        counts=read_counts(prose),
        log_urls=tuple(dict.fromkeys(urls)),
        excerpts=_excerpts(parts),
        repro=None if repro in ("null", "undefined") else repro,  # a bot that had none
        file=_field_in(markdown, fields.file) or (file[1] if file else None),
        cc=mentions(cc_lines)[:_MAX_CC],
    )


def _field_in(markdown: str, pattern: re.Pattern[str] | None) -> str | None:
    match = pattern.search(markdown) if pattern else None
    return (match[1] or "").strip() if match else None


def mentions(text: str) -> tuple[str, ...]:
    return unique_logins(_MENTION.findall(text))


def find_repro(failure: str) -> str | None:
    """Return the command that PyTorch's test harness prints under a failure."""
    commands = _REPRO_FOOTER.findall(failure)
    return commands[-1].strip() if commands else None


def _platforms_in(prose: str) -> str:
    """Return what follows `Platforms:` on its line or, if nothing does, the bullets below it."""
    found: list[str] = []
    for line in PLATFORMS_LINE.finditer(prose):
        bullets = _BULLETS.match(prose, line.end()) if not line[1].strip() else None
        found += [item.lstrip(" \t*-") for item in bullets[0].split("\n")] if bullets else [line[1]]
    return ",".join(found)


def _labelled_repro(parts: list[Block]) -> str | None:
    """Return the inline code, or the fence of one line, that follows "To reproduce"."""
    for prose, following in pairwise([*parts, Block("", False)]):
        if not prose.is_code and (label := _REPRO_LABEL.search(prose.text)):
            command = (label[1] or following.text).strip().removeprefix("$ ")
            if command and "\n" not in command:
                return command
    return None


def excerpts_in(comment: str) -> tuple[str, ...]:
    return _excerpts(blocks(comment[:MAX_BODY_LENGTH]))


def _excerpts(parts: list[Block]) -> tuple[str, ...]:
    found: list[str] = []
    for part in parts:
        if part.is_code:
            found += [] if _is_source(part) else [part.text]
        elif part.text.strip():
            found += _in_other_blocks(part.text) or pasted_in(_QUOTATION.sub("", part.text))
    return tuple(text.strip("\n") for text in found if text.strip())


def _is_source(block: Block) -> bool:
    """People label a failure with its program's language too."""
    if block.language in _SOURCE_CODE and not ("Traceback" in block.text or holds_a_report(block.text)):
        return True
    return block.text.startswith("#!")


def _in_other_blocks(prose: str) -> list[str]:
    """Return the code in quoted fences, one-line fences and `<pre>`, which `blocks` takes for prose."""
    if "```" not in prose and "<pre" not in prose:
        return []
    unquoted = _QUOTATION.sub("", prose)
    fenced = [part.text for part in blocks(unquoted) if part.is_code] if unquoted != prose else []
    return [*fenced, *_ONE_LINE.findall(prose), *map(html.unescape, _PREFORMATTED.findall(prose))]


def cited_url(text: str) -> Citation | None:
    match = _ISSUE_URL.search(text)
    return Citation(int(match["number"]), match["repository"], match[0]) if match else None


def cited_issue(text: str) -> Citation | None:
    """Return the issue that the text cites: by URL, or as #123, GH-123, name#123 or owner/name#123."""
    if by_url := cited_url(text):
        return by_url
    if elsewhere := _TRACKER_URL.search(text):
        return Citation(int(elsewhere["number"]), elsewhere["repository"] or elsewhere["host"], elsewhere[0])
    match = _SHORT_REFERENCE.search(text)
    return Citation(int(match["number"]), match["repository"] or "") if match else None
