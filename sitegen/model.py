"""What was observed, on GitHub and in CI. Collectors make these records and the store keeps them.

`Repository`, `Issue` and their parts are stored as JSON, so their fields belong to the store's format:
a new one needs a default, and a renamed one needs a migration.
"""

import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Literal, NamedTuple, Self
from urllib.parse import quote

from msgspec import Struct, field

from sitegen.clock import utc
from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.runners.names import TOP, SourceTest, TestKey

NO_DURATION = -1
MAX_NAME_LENGTH = 1000  # of a test, its suite or its file
GHOST = "ghost"  # GitHub's name for a deleted account
USUAL_TRUNKS = ("main", "master", "trunk")
MERGE_QUEUE = "merge_group"  # GitHub's event
QUEUE_BRANCHES = "gh-readonly-queue/"  # the name of the branch to merge into follows
CLOCK_SKEW = timedelta(days=1)  # a date from further in the future comes from a wrong clock
COST_WINDOW = timedelta(days=30)
MAX_SOURCE_BYTES = 10 << 20
# In a mark's reason. "Failed to connect" is about the machine, so it is not here.
SAYS_BROKEN = re.compile(
    r"(?i:\b(?:flak[eiy]|intermittent|sporadic|non-?determinis|unstable|unreliabl|racy\b|broken|fails\b|failing"
    r"|hangs\b|hanging|deadlock|crash(?:es|ing)|segfault|times out|timing out))"
)

_QUEUED_PULL = re.compile(rf"{QUEUE_BRANCHES}.+/pr-(\d{{1,9}})-\w+$")
_JOB_OF_ACTIONS = re.compile(r"actions/\d+/\d+/")


@lru_cache(maxsize=1024)
def iso(moment: datetime) -> str:
    """Return the time as GitHub writes it."""
    return utc(moment).isoformat().replace("+00:00", "Z")


def queued_pull(branch: str) -> int | None:
    """Return the number of the pull request that a merge queue's branch is named after."""
    match = _QUEUED_PULL.search(branch)
    return int(match[1]) if match else None


class FormerBranch(Struct, frozen=True):
    """A name that the default branch once had. Runs keep the name of their day."""

    name: str
    until: datetime  # or earlier: GitHub does not say when


class Repository(Struct, frozen=True):
    name: str  # owner/name
    url: str
    default_branch: str | None = None  # unknown until the first sync
    private: bool = False
    former_branches: tuple[FormerBranch, ...] = ()

    def url_of(self, path: str, line: int | None = None) -> str:
        """Return the address of a file on the default branch, or nothing if there is no repository."""
        return self.url and f"{self.url}/blob/HEAD/{quote(path)}{'' if line is None else f'#L{line}'}"

    def is_trunk(self, branch: str | None, at: datetime) -> bool:
        was_default = any(branch == former.name and at <= former.until for former in self.former_branches)
        return branch == self.default_branch or was_default

    def is_queue_for_trunk(self, branch: str, at: datetime) -> bool:
        target = branch.removeprefix(QUEUE_BRANCHES).rpartition("/")[0]
        return branch.startswith(QUEUE_BRANCHES) and self.is_trunk(target, at)

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, f"https://github.com/{name}")


NO_REPOSITORY = Repository("", "")  # results can be imported and shown without one


def compare_url(home: str, before: str, after: str) -> str:
    """Return GitHub's page of what changed between two commits. `home` is the repository's URL."""
    return f"{home}/compare/{quote(before, safe='')}...{quote(after, safe='')}"


class Reference(Struct, frozen=True, omit_defaults=True):
    """A commit, pull request or issue that closed or mentioned an issue."""

    kind: Literal["commit", "pull", "issue"]
    name: str  # a short hash, #12 or owner/name#12
    url: str
    title: str = ""
    state: str = ""
    closes: bool = False


EventKind = Literal[
    "commented", "closed", "reopened", "labeled", "unlabeled", "renamed", "referenced", "assigned"
]


class Event(Struct, frozen=True, omit_defaults=True):
    kind: EventKind
    at: datetime
    actor: str | None = None  # bots end in [bot]; None is a deleted account
    text: str = ""  # the comment, the label, the previous title or the reason for closing
    url: str = ""
    reference: Reference | None = None
    association: str = "NONE"  # of a comment's author


class Issue(Struct, frozen=True, omit_defaults=True):
    number: int
    title: str
    url: str
    open: bool
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None
    body: str = ""
    author: str | None = None
    association: str = "NONE"
    state_reason: str | None = None
    locked: bool = False
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    edited_at: datetime | None = None  # when its body was last changed
    editor: str | None = None  # by whom; None if that is not known
    # What it said when it was labelled, if its untrusted author has changed that since.
    vouched_title: str | None = None
    vouched_body: str | None = None


# Equal to its TestKey, and far cheaper to make by the million.
PlainKey = tuple[str, str, str, str, str, str, bool, str]


class FailedAttempts(Struct, frozen=True):
    test: TestKey | None  # None: the job failed outside any test
    text: str
    count: int = 1
    recovered: bool = False  # the test also passed in the same report
    is_repeat: bool = False  # it was run several times on purpose, so a pass did not make up for this
    sketch: str = ""  # of its text. Empty: only its signatures can tell which texts are alike
    signature_ids: str = ""  # empty: they have not been worked out
    is_muted: bool = False  # by the gate, so it did not fail its job
    seeds: str = ""  # of its process, as in `hash=7 pytest-randomly=3`


class Results(Struct):
    """The attempts that one report or log holds."""

    at: datetime | None = None
    passed: Counter[PlainKey] = field(default_factory=Counter)
    skipped: Counter[PlainKey] = field(default_factory=Counter)
    failed: list[FailedAttempts] = []
    skip_messages: dict[TestKey, str] = {}  # only those that hold a URL
    rerun: bool = False  # the report says that it ran disabled tests on purpose
    mutes: bool = False  # it ran them among the others, and forgave their failures
    is_cut: bool = False  # it has more failures than were read, or its runner stopped at a failure
    root: str = TOP  # of all its tests, whose own keys leave that out
    order: list[PlainKey] = []  # every case, as the report lists them
    durations: list[int] = []  # of each of those, in milliseconds; NO_DURATION if the report has none


class Job(Struct, frozen=True, cache_hash=True):
    """One execution of a CI job."""

    key: str  # what makes it this execution and no other
    at: datetime  # when it started
    name: str = ""
    workflow: str = ""
    commit: str = ""
    run: str = ""
    attempt: int = 1
    url: str = ""
    platform: str = OTHER_PLATFORM
    trunk: bool = True
    rerun: bool = False  # it runs disabled tests on purpose
    conclusion: str = ""  # GitHub's word; empty for imported results
    repeats: int = 0  # the most times that one test passed in it
    event: str = ""  # GitHub's word for what started its run
    pull: int | None = None  # the pull request that it tested
    ended_at: datetime | None = None
    mutes: bool = False  # as Results.mutes

    @property
    def is_queued(self) -> bool:
        """Return whether the job tested trunk together with pull requests that were waiting to merge."""
        return self.event == MERGE_QUEUE

    @property
    def revision(self) -> str:
        """Return a key shared by the jobs that are known to have tested the same code."""
        return self.commit or self.run or self.key

    @property
    def task(self) -> tuple[str, ...]:
        """Return a key shared by the attempts at one job on one revision."""
        return self.revision, self.platform, self.workflow, self.name

    @property
    def execution(self) -> str:
        """Return a key shared by the records of one job, which has one for each platform that it tests on."""
        match = _JOB_OF_ACTIONS.match(self.key)
        return match[0] if match else self.key

    @property
    def minutes(self) -> float | None:
        if self.ended_at is None or self.ended_at < self.at:
            return None
        return (self.ended_at - self.at) / timedelta(minutes=1)

    @property
    def is_summarised(self) -> bool:
        """Return whether the job is from ClickHouse, which hands over a day's totals but only some of its jobs."""
        return self.key.startswith("clickhouse/")


class TestSet:
    """A set of test ids as a bitmap: a few bytes for each job, once compressed."""

    def __init__(self, bitmap: bytes = b"") -> None:
        self.bitmap = bitmap

    @classmethod
    def of(cls, bits: int) -> Self:
        return cls(bits.to_bytes(bits.bit_length() // 8 + 1, "little"))

    def __contains__(self, test_id: int) -> bool:
        index = test_id >> 3
        return index < len(self.bitmap) and bool(self.bitmap[index] >> (test_id & 7) & 1)

    def __int__(self) -> int:
        return int.from_bytes(self.bitmap, "little")

    def adding(self, test_ids: Collection[int]) -> "TestSet":
        """Return this set with these ids added."""
        size = max(test_ids) // 8 + 1 if test_ids else 0
        # Going by way of binary digits leaves the loop to C.
        digits = bytearray(b"0") * (size * 8 + 1)
        deque(map(digits.__setitem__, test_ids, repeat(ord("1"))), maxlen=0)
        bits = int(self) | int(digits[::-1], 2)
        return TestSet(bits.to_bytes(max(size, len(self.bitmap)), "little"))


class RecordedJob(Struct, frozen=True):
    job: Job
    passed: TestSet | None  # None: the job left no test report


class RecordedFailure(NamedTuple):
    job_id: int
    test_id: int | None
    sample_id: int | None  # None: the report kept no text
    attempts: int
    recovered: bool
    is_repeat: bool
    seeds: str
    was_retried_alone: bool = False  # not stored: `admission` works it out


class EarlierFailure(NamedTuple):
    """A job in which a test failed, from before the history begins."""

    test_id: int
    platform: str
    workflow: str
    job: str


class Cases(NamedTuple):
    """The test cases of one report, in its own order."""

    order_id: int  # equal for reports that list the same tests in the same order
    test_ids: Sequence[int]
    milliseconds: Sequence[int]  # NO_DURATION where the report has none


class Sample(NamedTuple):
    """The full text of a failure. It also stands for similar failures whose texts were not kept."""

    job_id: int
    text: str


class DailyTotal(NamedTuple):
    test_id: int
    day: date
    platform: str
    rerun: bool
    passed: int
    failed: int
    skipped: int


class Problem(Struct, frozen=True):
    """Something that could not be read."""

    source: str
    reason: str
    at: datetime
    url: str = ""


class Citation(Struct, frozen=True):
    """An issue that a skip refers to."""

    number: int
    repository: str = ""  # OWNER/NAME, only a NAME, or another tracker's host. Empty: this repository
    url: str = ""

    def is_in(self, repository: Repository) -> bool:
        name = repository.name.lower()
        return self.repository.lower() in ("", name, name.partition("/")[2])


MarkKind = Literal["focus", "skip", "conditional", "retry", "expected-failure"]


class Edit(NamedTuple):
    """A change to a file's text, by the positions of its characters."""

    start: int
    end: int
    text: str


class Addition(Struct, frozen=True):
    """The commit that added a mark. Stored as JSON."""

    commit: str
    at: datetime
    author: str  # a name, never an address


class Mark(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Something in the source that skips tests, retries them, expects them to fail, or runs only them."""

    kind: MarkKind
    path: str
    line: int
    source: str = ""  # the lines around it
    reason: str = ""  # its own or, failing that, the comment beside it
    condition: str = ""
    platforms: tuple[str, ...] = ()  # if the condition is no more than those
    citation: Citation | None = None
    subject: tuple[str, ...] = ()  # the titles of the test or suite that it is on
    tests: tuple[SourceTest, ...] = ()  # none if it is in a helper
    removal: Edit | None = None
    added: Addition | None = None  # None: git cannot say

    @property
    def disables(self) -> bool:
        """Return whether its tests count as disabled. One that only lacks a dependency or a platform is no debt."""
        if self.kind == "conditional":
            return bool(self.citation or SAYS_BROKEN.search(self.reason))
        return self.kind == "skip"

    @property
    def identity(self) -> tuple[str, ...]:
        """Return what stays the same when it moves, or is reworded."""
        return self.kind, *self.subject

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Inventory(NamedTuple):
    marks: list[Mark]
    problems: dict[str, str]  # why a file's marks may be incomplete, by its path


class Source(Struct, frozen=True):
    """What a checkout says of its files."""

    files: dict[str, str] = {}  # CODEOWNERS whole, and the first lines of each Python file
    paths: set[str] = set()  # of every file
    declared: dict[str, frozenset[str]] = {}  # the names that each test file or manifest declares
    own: list[str] = []  # the paths of the project's own code, without what it has copied in


class SkipMessage(NamedTuple):
    test_id: int
    platform: str
    at: datetime
    text: str


class UnreadRun(NamedTuple):
    at: datetime
    workflow: str
    is_green: bool  # at its first attempt


class Coverage(Struct, frozen=True):
    """How many of the known trunk runs have been read."""

    read: int = 0
    waiting: int = 0
    unfinished: int = 0
    expired_downloads: int = 0
    whole_since: datetime | None = None  # every finished run after this has been read


PullVerdict = Literal["new", "unknown", "upstream", "flaky", "unstable"]  # what most needs the author first


class FailureDiagnosis(Struct, frozen=True):
    test: str | None  # None: the job failed outside any test
    verdict: PullVerdict
    headline: str
    line: str
    reason: str
    evidence_urls: tuple[str, ...]


class JobDiagnosis(Struct, frozen=True):
    """One failed job. Its verdict, headline and reason are those of its gravest failure, which comes first."""

    name: str
    verdict: PullVerdict
    headline: str
    reason: str
    url: str
    failures: tuple[FailureDiagnosis, ...]


class Diagnosis(Struct, frozen=True):
    """The verdicts on a pull request's failed jobs. Stored as JSON, and printed by `diagnose --json`."""

    number: int
    title: str
    url: str
    commit: str
    at: datetime
    jobs: tuple[JobDiagnosis, ...]
    pending: tuple[str, ...]


class PullRequest(Struct, frozen=True):
    number: int
    title: str
    url: str
    commit: str
    merge_base: str
    base_branch: str
    commits: frozenset[str]  # its own
    texts: tuple[str, ...]  # its body and its commits' messages
    failed: list[tuple[Job, Results | None]]  # None: the job has no log
    pending: tuple[str, ...]
    earlier: list[Results] = []  # of those jobs' earlier attempts


class PullJob(Struct, frozen=True):
    """A failed job of a pull request. Anyone can open one, so it counts only towards costs. Stored as JSON."""

    job: Job
    source: str  # its repository and branch. GitHub gives no number for a fork's pull request
    failures: tuple[tuple[TestKey, str], ...]  # each test, and the headline of its error
    passed_when_rerun: bool


class Condition(Struct, frozen=True, omit_defaults=True):
    """How one run of a test differs from running it alone. Tests are named as their runner's module labels them."""

    company: tuple[
        str, ...
    ] = ()  # the tests in its process. Where the runner takes an order, they come first
    only_imports: bool = False  # the company's files are loaded, but none of their tests runs
    shuffle: int | None = None  # the seed of the order
    is_serial: bool = False  # the runner is kept from running tests at once
    times: int = 1  # in one process
    beside: tuple[str, ...] = ()  # the tests that another process runs meanwhile
    hash_seed: int | None = None
    random_seed: int | None = None
    zone: str = ""
    clock: str = ""  # a local time
    pauses: int = 0  # milliseconds
    late_threads: int = 0  # milliseconds
    is_starved: bool = False


FlakeCause = Literal[
    "order", "repeat", "random", "hash-seed", "time-zone", "clock", "timing", "parallel", "chance", "always"
]  # fmt: skip


class Reproduction(Struct, frozen=True, kw_only=True):
    """What came of trying to make a test fail. Stored as JSON, and printed by `reproduce --json`."""

    test: str = ""
    reproduced: bool
    cause: FlakeCause | None
    tests: tuple[str, ...] = ()  # that it fails after or beside, or needs first
    command: str | None = None
    control: str | None = None
    failed: int = 0  # of the command's runs
    runs: int = 0
    control_failed: int = 0
    control_runs: int = 0
    message: str  # it marks names with backticks
    advice: str | None = None
    error: str | None = None
    signature: str | None = None  # the id of that error
    condition: Condition | None = None  # that of the command
    url: str | None = None  # of the test's page, within its site
    commit: str | None = None
    at: datetime

    @property
    def worth(self) -> int:
        """Return how much it tells, to choose among the results of a matrix."""
        return {None: 0, "always": 1, "chance": 2}.get(self.cause, 3)

    @property
    def polluter(self) -> str | None:
        """Return the one test that makes this one fail by running first, if that is the cause."""
        is_victim = self.cause == "order" and self.condition and self.condition.company == self.tests
        return self.tests[0] if is_victim and len(self.tests) == 1 else None


class PublishedUrl(Struct, frozen=True, omit_defaults=True):
    """What a published URL was about: enough to find its successor. Stored as JSON."""

    title: str = ""
    marks: tuple[str, ...] = ()  # digests of a cause's texts
    issues: tuple[int, ...] = ()
    successor: str = ""
    last_seen: date | None = None  # its last failure or, failing that, the day that it was retired
    is_linked: bool = False  # an issue names its test or links to it, or once did


class StoredId(NamedTuple):
    """A test's lasting id, with what finds the test again."""

    url: str
    name: str
    suite: str
    path: tuple[str, ...]
    tags: tuple[str, ...]  # a digest of each of its keys, those of its present name first


class Freshness(Struct, frozen=True):
    """How new the store's data is, and what it lacks."""

    issues_as_of: datetime | None
    results_as_of: datetime | None
    coverage: Coverage
    problems: list[Problem]


class Snapshot(Struct, frozen=True):
    """Everything that a report is made from."""

    repository: Repository
    writers: frozenset[str]  # lower-case logins known to have write permission
    own_logins: frozenset[str]
    tests: dict[int, TestKey]
    test_ids: list[StoredId]  # oldest first
    jobs: dict[int, RecordedJob]
    failures: list[RecordedFailure]
    earlier_failures: list[EarlierFailure]
    samples: dict[int, Sample]
    skip_messages: list[SkipMessage]
    unread_runs: list[UnreadRun]  # oldest first
    reverts: frozenset[str]  # the commits that take an earlier one back
    files: dict[str, str]  # as in Source, but from GitHub
    diagnoses: list[Diagnosis]
    reproductions: dict[str, Reproduction]  # by the URL of the test
    pull_jobs: list[PullJob]
    pulls_read: bool | None  # whether the last sync read all of them. None: no sync has looked
    freshness: Freshness
    # Issues, totals and cases are too large to load whole.
    issues: Callable[[Iterable[int]], Iterable[Issue]]  # all but these
    issue: Callable[[int], Issue | None]
    with_results: Callable[[], set[int]]
    daily_totals: Callable[[Collection[int]], Iterable[DailyTotal]]
    cases: Callable[[Job], Iterable[Cases]]
