"""The issues that concern tests or jobs, each with what the convention makes of it."""

from collections.abc import Callable, Container, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import structs

from sitegen.config import Convention
from sitegen.conventions.body import read_body
from sitegen.conventions.bot import OWN_MARK, BotNote, read_bot_comment
from sitegen.conventions.issues import MAX_TITLE_LENGTH, ParsedIssue, read_issue
from sitegen.conventions.parsing import Parsed, ParsedQuote
from sitegen.conventions.trust import Trust, as_vouched, is_bot, trust_in, trusted_events
from sitegen.model import Event, Issue, Snapshot

_MAX_UNTRUSTED_TESTS = 100  # each gets a page, and anyone can file an issue

_OWN_COMMENTS_READ = 100
_SAME_ACTION = timedelta(minutes=2)  # sitegen comments, then closes or labels


class Period(NamedTuple):
    start: datetime
    end: datetime | None  # None: it goes on


class TrackedIssue(Issue, frozen=True, eq=False, kw_only=True):
    parsed: ParsedIssue
    quotes: dict[str, ParsedQuote]  # by the digest of each text
    trust: Trust
    disables: bool  # False: it only reports
    thread: tuple[tuple[Event, BotNote | None], ...]  # each event, with its facts if the bot wrote it
    untrusted_events: tuple[Event, ...]  # those of its events that nobody vouches for
    periods: tuple[Period, ...]  # when it was open
    last_touched: datetime  # by a trusted person
    is_settled: bool  # one of them has closed it as a duplicate or as not planned, and that stands
    is_own: bool  # sitegen filed it

    @property
    def page(self) -> str:
        """Return the issue's page on the site. `url` is its page on GitHub."""
        return f"issues/{self.number}/"

    @property
    def job_status(self) -> str:
        if not self.open:
            return "enabled"
        if not self.disables:
            return "reported"
        return "unstable" if self.parsed.kind == "unstable" else "disabled"

    @property
    def last_updated(self) -> datetime:
        """Return when a person last updated the issue, as far as is known. A dump may say when, but not how."""
        known = [self.created_at, self.edited_at, *(event.at for event in self.events)]
        is_explained = self.updated_at - max(filter(None, known)) <= _SAME_ACTION
        return self.last_touched if is_explained else self.updated_at

    @property
    def texts(self) -> tuple[str, ...]:
        return self.parsed.body.prose, *(event.text for event in self.events)

    def notes(self, kind: str) -> Iterator[tuple[datetime, BotNote]]:
        return ((event.at, note) for event, note in self.thread if note and note.kind == kind)


def track_issues(
    issues: Iterable[Issue],
    snapshot: Snapshot,
    stored_forms: Parsed,
    cited: Container[int],
    convention: Convention,
    understand: Callable[[str, ParsedIssue], ParsedIssue],
    *,
    with_bodies: bool,
) -> Iterator[TrackedIssue]:
    """Yield the issues that concern tests or jobs.

    `cited` has the issues that a skip refers to, whatever their titles. `understand` matches a title to CI's tests.
    """
    writers, own_logins = snapshot.writers, snapshot.own_logins
    for stored in issues:
        trust = trust_in(stored, convention, writers)
        issue = as_vouched(stored, trust)
        thread = stored_forms.thread(stored)
        parsed = thread.issue if issue is stored else read_issue(issue.title, issue.body, convention)
        if not parsed and issue.number in cited:
            parsed = ParsedIssue("cited", read_body(issue.body, convention))
        if not parsed and issue.open and not set(issue.labels).isdisjoint(convention.labels):
            parsed = ParsedIssue("labelled", read_body(issue.body, convention))
        if not parsed:
            continue
        parsed = understand(issue.title, parsed)
        events = trusted_events(issue, trust, convention, writers)
        if not trust.granted:
            parsed = structs.replace(parsed, targets=parsed.targets[:_MAX_UNTRUSTED_TESTS])
        fields = structs.asdict(issue)
        fields["title"] = issue.title[:MAX_TITLE_LENGTH]
        if not (issue.open and with_bodies):
            fields["body"] = ""  # `parsed` has what pages show, and thousands add up
        is_labelled = not set(issue.labels).isdisjoint(convention.disabling_labels)
        yield TrackedIssue(
            **fields,
            parsed=parsed,
            quotes=thread.quotes,
            trust=trust,
            disables=trust.granted and (convention.disables or is_labelled),
            thread=tuple((event, _note_in(event, convention, own_logins)) for event in issue.events),
            untrusted_events=_without(issue.events, events),
            periods=_open_periods(issue, events if trust.granted else issue.events),
            is_own=OWN_MARK in issue.body,
            last_touched=_last_touched(issue, events, convention),
            is_settled=_is_settled(issue, events),
        )


def merge_periods(periods: Iterable[Period]) -> list[Period]:
    """Merge overlapping periods, since two issues that were open at once disable a test once."""
    merged: list[Period] = []
    for period in sorted(periods, key=lambda period: period.start):
        last = merged[-1] if merged else None
        if last is None or (last.end is not None and last.end < period.start):
            merged.append(period)
        elif last.end is not None and (period.end is None or period.end > last.end):
            merged[-1] = Period(last.start, period.end)
    return merged


def _without(events: Iterable[Event], others: Iterable[Event]) -> tuple[Event, ...]:
    left_out = set(map(id, others))
    return tuple(event for event in events if id(event) not in left_out)


def _note_in(event: Event, convention: Convention, own_logins: Container[str | None]) -> BotNote | None:
    is_own = event.actor in own_logins and event.text.startswith(OWN_MARK)
    if event.kind == "commented" and (is_own or is_bot(event.actor, convention)):
        return read_bot_comment(event.text)
    return None


def _is_settled(issue: Issue, trusted: list[Event]) -> bool:
    closings = [event for event in issue.events if event.kind == "closed"]
    return issue.state_reason in ("duplicate", "not_planned") and all(
        closing in trusted for closing in closings[-1:]
    )


def _last_touched(issue: Issue, events: list[Event], convention: Convention) -> datetime:
    """Return when a person last acted on the issue. Bots do not count, nor does sitegen under a person's token."""
    own_comments = [event for event in events if OWN_MARK in event.text][-_OWN_COMMENTS_READ:]

    def is_a_persons(event: Event) -> bool:
        if (event.actor or "").endswith("[bot]") or is_bot(event.actor, convention) or OWN_MARK in event.text:
            return False
        near = (comment for comment in own_comments if abs(event.at - comment.at) <= _SAME_ACTION)
        return event.kind == "commented" or not any(comment.actor == event.actor for comment in near)

    return max([issue.created_at, *(event.at for event in events if is_a_persons(event))])


def _open_periods(issue: Issue, trusted: Container[Event]) -> tuple[Period, ...]:
    periods = [Period(issue.created_at, None)]
    for event in issue.events:
        start, end = periods[-1]
        if event.kind == "closed" and end is None:
            periods[-1] = Period(start, event.at)
        elif event.kind == "reopened" and end is not None and event in trusted:
            periods.append(Period(event.at, None))
        elif event.kind == "reopened":  # an untrusted author undoes their own closing: no new failure
            periods[-1] = Period(start, None)
    # The issue's own state has the last word: a dump may lack events.
    start, end = periods[-1]
    if issue.open and end is not None:
        periods.append(Period(max(issue.updated_at, end), None))
    elif not issue.open and end is None:
        periods[-1] = Period(start, max(issue.closed_at or issue.updated_at, start))
    return tuple(periods)
