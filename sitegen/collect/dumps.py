"""Issue dumps: REST JSON, JSON lines, and the output of `gh issue list --json`."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct, field

from sitegen.clock import utc
from sitegen.errors import UnreadableError
from sitegen.model import Event, EventKind, Issue, Reference, Repository
from sitegen.text import decode

_ISSUE_URL = re.compile(r"(?P<home>https?://[\w.:-]+/(?P<repo>[\w.-]+/[\w.-]+))/issues/\d+")
_EVENT_KINDS: dict[str, EventKind] = {
    "commented": "commented",
    "closed": "closed",
    "reopened": "reopened",
    "labeled": "labeled",
    "unlabeled": "unlabeled",
    "renamed": "renamed",
    "assigned": "assigned",
    "cross-referenced": "referenced",
}
_GH_FIELDS = "number,title,body,state,author,labels,assignees,comments,createdAt,updatedAt,closedAt,url"
# gh's names for REST's fields.
_REST_NAMES = {
    "author": "user",
    "authorAssociation": "author_association",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "lastEditedAt": "last_edited_at",
    "stateReason": "state_reason",
    "isMinimized": "minimized",
}
_SPACE = re.compile(r"\s*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class _Person(Struct):
    login: str = ""
    is_bot: bool = False


class _Label(Struct):
    name: str


class _Home(Struct):
    full_name: str = ""
    private: bool = False


class _Linked(Struct):
    number: int = 0
    title: str = ""
    html_url: str = ""
    state: str = ""
    pull_request: dict[str, Any] | None = None
    repository: _Home = field(default_factory=_Home)


class _Source(Struct):
    issue: _Linked | None = None


class _Event(Struct):
    event: str = "commented"
    created_at: datetime | None = None
    user: _Person | None = None
    actor: _Person | None = None
    author_association: str | None = None
    body: str | None = None
    html_url: str = ""
    url: str = ""
    minimized: bool | dict[str, Any] | None = False
    label: _Label | None = None
    rename: dict[str, str] = {}
    state_reason: str | None = None
    commit_id: str | None = None
    source: _Source | None = None

    def __post_init__(self) -> None:
        self.created_at = _believable(self.created_at)


class _Issue(Struct):
    number: Annotated[int, Meta(ge=1, lt=2**31)]
    title: str
    state: Annotated[str, Meta(pattern="^(?i:open|closed)$")]
    created_at: datetime | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    body: str | None = None
    user: _Person | None = None
    author_association: str | None = None
    last_edited_at: datetime | None = None
    editor: _Person | str | None = None
    state_reason: str | None = None
    locked: bool = False
    html_url: str = ""
    url: str = ""
    labels: list[_Label | str] | None = None
    assignees: list[_Person] | None = None
    comments: list[_Event] | int | None = None
    timeline: list[_Event] | None = None

    def __post_init__(self) -> None:
        times = self.created_at, self.updated_at, self.closed_at
        self.created_at, self.updated_at, self.closed_at = map(_believable, times)


class Dump(NamedTuple):
    repository: Repository | None  # None: it has no issues
    issues: list[Issue]


def read_dump(file: IO[bytes], expected: Repository | None, bots: tuple[str, ...], now: datetime) -> Dump:
    """Return all of a dump's issues or raise, because half a list would switch tests back on."""
    repository, issues = expected, []
    for position, row in enumerate(_readable_rows(file), 1):
        if isinstance(row, dict) and row.get("pull_request") is not None:
            continue  # REST lists pull requests among the issues
        raw = _checked(row, position)
        repository = _home_of(raw, repository)
        issues.append(_Converter(repository, bots).issue(raw, now))
    return Dump(repository if issues else None, issues)


def _readable_rows(file: IO[bytes]) -> Iterator[Any]:
    try:
        yield from _rows(decode(file.read()))
    except json.JSONDecodeError as error:
        raise UnreadableError(
            f"not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        ) from None
    except RecursionError:
        raise UnreadableError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise UnreadableError(str(error)) from None


def _rows(text: str) -> Iterator[Any]:
    """Yield the rows of one JSON value after another, as in JSON lines and from `gh api --paginate`."""
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        start = position
        value, position = decoder.raw_decode(text, position)
        if _SURROGATE_ESCAPE.search(text, start, position):  # half an emoji cannot be stored
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        yield from _flattened(value)


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and isinstance(value.get("items"), list):  # a search result
        value = value["items"]
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _checked(row: Any, position: int) -> _Issue:
    if isinstance(row, dict):
        row = _with_rest_names(row)
        if isinstance(row.get("comments"), list):
            row["comments"] = [_with_rest_names(c) if isinstance(c, dict) else c for c in row["comments"]]
    try:
        return msgspec.convert(row, _Issue, strict=False)
    except msgspec.ValidationError as error:
        hint = f" With gh, ask for --json {_GH_FIELDS}" if "missing required" in str(error) else ""
        raise UnreadableError(f"record {position} is not a GitHub issue: {error}.{hint}") from None


def _with_rest_names(row: dict[str, Any]) -> dict[str, Any]:
    return {_REST_NAMES.get(name, name): value for name, value in row.items() if value != ""}


def _home_of(raw: _Issue, expected: Repository | None) -> Repository:
    url = _ISSUE_URL.fullmatch(raw.html_url or raw.url)
    if url and expected and url["repo"].lower() != expected.name.lower():
        raise UnreadableError(
            f"issue #{raw.number} belongs to {url['repo']}, and this store to {expected.name}; "
            "use another --store"
        )
    if expected:
        return expected
    if not url:
        raise UnreadableError("its issues have no URL that names their repository; add --repo OWNER/NAME")
    return Repository(url["repo"], url["home"])


class _Converter:
    def __init__(self, repository: Repository, bots: tuple[str, ...]) -> None:
        self._repository, self._bots = repository, bots

    def issue(self, raw: _Issue, now: datetime) -> Issue:
        is_open = raw.state.lower() == "open"
        created_at = utc(raw.created_at or raw.closed_at or raw.updated_at or now)
        closed_at = None if is_open else utc(raw.closed_at or raw.updated_at or created_at)
        raw_events = raw.timeline or []
        if isinstance(raw.comments, list) and not any(event.event == "commented" for event in raw_events):
            raw_events = raw_events + raw.comments
        events = filter(None, (self._event(event, created_at) for event in raw_events))
        editor = _Person(raw.editor) if isinstance(raw.editor, str) else raw.editor
        url = raw.html_url or raw.url
        if not _ISSUE_URL.fullmatch(url):
            url = f"{self._repository.url}/issues/{raw.number}"
        return Issue(
            number=raw.number,
            title=raw.title,
            url=url,
            open=is_open,
            created_at=created_at,
            updated_at=utc(raw.updated_at or closed_at or created_at),
            closed_at=closed_at,
            body=raw.body or "",
            author=_login(raw.user),
            association=(raw.author_association or "NONE").upper(),
            state_reason=raw.state_reason.lower() if raw.state_reason else None,
            locked=raw.locked,
            labels=tuple(label if isinstance(label, str) else label.name for label in raw.labels or ()),
            assignees=tuple(filter(None, map(_login, raw.assignees or ()))),
            events=tuple(sorted(events, key=lambda event: event.at)),
            edited_at=raw.last_edited_at and utc(raw.last_edited_at),
            editor=_login(editor or raw.user) if raw.last_edited_at else None,
        )

    def _event(self, raw: _Event, fallback_time: datetime) -> Event | None:
        kind, reference = _EVENT_KINDS.get(raw.event), self._reference(raw)
        if not kind or raw.minimized or (kind == "referenced" and not reference):
            return None
        actor, url = _login(raw.user or raw.actor), raw.html_url
        if not url and "#issuecomment-" in raw.url:  # from gh, which does not mark a bot's comment
            url = raw.url
            if f"{actor}[bot]" in self._bots:
                actor = f"{actor}[bot]"
        text = raw.body or (raw.label and raw.label.name) or raw.rename.get("from") or raw.state_reason or ""
        association = (raw.author_association or "NONE").upper()
        return Event(kind, utc(raw.created_at or fallback_time), actor, text, url, reference, association)

    def _reference(self, raw: _Event) -> Reference | None:
        if raw.event == "closed" and raw.commit_id:
            url = f"{self._repository.url}/commit/{raw.commit_id}"
            return Reference("commit", raw.commit_id[:7], url, closes=True)
        if not (linked := raw.source and raw.source.issue):
            return None
        elsewhere = linked.repository.full_name.lower() not in ("", self._repository.name.lower())
        if elsewhere and linked.repository.private:
            return None
        name = f"{linked.repository.full_name if elsewhere else ''}#{linked.number}"
        state = "merged" if (linked.pull_request or {}).get("merged_at") else linked.state
        is_issue = linked.pull_request is None
        return Reference("issue" if is_issue else "pull", name, linked.html_url, linked.title, state)


def _believable(moment: datetime | None) -> datetime | None:
    """Return the time, or None for the year 1 that gh writes where it has none."""
    if moment and moment.year >= 3000:
        raise ValueError(f"it has a time in the year {moment.year}")
    return moment if moment and moment.year > 1970 else None


def _login(person: _Person | None) -> str | None:
    if person is None or person.login in ("", "ghost"):
        return None
    if person.is_bot or person.login.startswith("app/"):
        return person.login.removeprefix("app/").removesuffix("[bot]") + "[bot]"
    return person.login
