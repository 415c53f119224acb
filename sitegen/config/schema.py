"""Every config key, with its default. docs/reference.md explains them, and a test keeps the two alike."""

import re
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, structs

from sitegen.runners.commands import Program, ProjectCommand

REPOSITORY_NAME = r"^[A-Za-z0-9_][\w-]*/[\w.-]+$"
WEB_ADDRESS = r"^https?://[\w.:@%-]+(?:/[^\s?#<>()]*)?$"
SIGNATURE_ID = r"^[0-9a-f]{12}$"

WebAddress = Annotated[str, Meta(pattern=WEB_ADDRESS)]
Positive = Annotated[int, Meta(ge=1, le=1_000_000)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
Days = Annotated[int, Meta(ge=1, le=36_500)]
Pattern = re.Pattern[str]
ActionKind = Literal["file", "extend", "reopen", "resolve", "validate"]
ClickHouseColumn = Literal[
    "time", "inserted", "job_id", "job_name", "workflow", "commit", "run", "attempt", "url",
    "suite", "name", "file", "passed", "skipped", "failures", "skip_message",
]  # fmt: skip
# The most pressing first.
FindingKind = Literal[
    "focused",
    "unparsed",
    "unknown-test",
    "not-in-effect",
    "unknown-platform",
    "untrusted-author",
    "still-running",
    "platform-missing",
    "closed-still-skipped",
    "burst",
    "recurring-outage",
    "unprovable",
    "relapsed",
    "duplicate",
    "no-reason",
    "stale",
    "unowned",
]


class BodyFields(Struct, frozen=True):
    """Patterns for an issue's body. The first group of each is the value."""

    name: Pattern | None = None
    suite: Pattern | None = None
    platforms: Pattern | None = None
    file: Pattern | None = None
    repro: Pattern | None = None

    def __post_init__(self) -> None:
        for key, pattern in structs.asdict(self).items():
            if pattern and not pattern.groups:
                raise ValueError(f"The pattern for `{key}` needs a group in brackets around the value")


class Convention(Struct, frozen=True):
    """How a project's issues name their tests."""

    extends: str = "disabled"
    titles: tuple[Pattern, ...] = ()  # none: the DISABLED grammar
    fields: BodyFields = BodyFields()
    labels: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    disables: bool = True
    disabling_labels: tuple[str, ...] = ()
    bots: tuple[str, ...] = ()
    known_platforms: tuple[str, ...] = ()
    job_platforms: dict[str, Pattern] = {}
    platform_variables: dict[str, str] = {}
    test_root: str = ""
    window_hours: Positive = 336
    pytorch_runner: bool = False

    def __post_init__(self) -> None:
        if not self.fields.name and any("name" not in title.groupindex for title in self.titles):
            raise ValueError("Each of `titles` needs a group `(?P<name>...)`, unless `fields.name` is set")


class CommandSettings(Struct, frozen=True):
    run: str
    runner: Program = "other"
    folder: str = ""

    def __post_init__(self) -> None:
        ProjectCommand(self.run, self.runner, self.folder).check()


class GitHubSettings(Struct, frozen=True):
    max_wait_seconds: Count = 300
    max_writes: Positive = 50


class ActionsSettings(Struct, frozen=True):
    enabled: bool = True
    workflows: tuple[str, ...] = ()
    ignore_workflows: tuple[str, ...] = ("sitegen.yml", "sitegen")
    artifacts: tuple[str, ...] = ()
    rerun_jobs: Pattern = re.compile(r"(?i)rerun[\W_]disabled")
    lookback_days: Days = 90
    pull_requests: bool = True
    max_requests: Positive = 500
    reserve_percent: Annotated[int, Meta(ge=0, le=99)] = 30
    max_download_mb: Positive = 500


class ClickHouseSettings(Struct, frozen=True):
    url: WebAddress | None = None
    preset: Literal["standard", "pytorch"] = "standard"
    table: str | None = None
    where: str | None = None
    columns: dict[ClickHouseColumn, str] = {}
    lookback_days: Days = 30

    def __post_init__(self) -> None:
        if self.url and "@" in self.url:
            raise ValueError("Keep credentials out of `url`: set CLICKHOUSE_USER and CLICKHOUSE_PASSWORD")


class HistorySettings(Struct, frozen=True):
    retention_days: Days = 180
    samples: Positive = 3


class SignatureRule(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    match: Pattern | None = None
    ids: tuple[Annotated[str, Meta(pattern=SIGNATURE_ID)], ...] = ()
    infrastructure: bool | None = None

    def __post_init__(self) -> None:
        if not self.match and not self.ids:
            raise ValueError("A rule needs `match` or `ids`")


class SignatureSettings(Struct, frozen=True):
    masks: dict[str, Pattern] = {}
    wrappers: tuple[Pattern, ...] = ()
    generic: tuple[Pattern, ...] = ()
    rules: tuple[SignatureRule, ...] = ()


class VerdictSettings(Struct, frozen=True):
    recent_days: Days = 14
    gone_days: Days = 14


class IncidentSettings(Struct, frozen=True):
    min_tests: Annotated[int, Meta(ge=2)] = 10


class AuditSettings(Struct, frozen=True):
    grace_hours: Count = 24
    stale_days: Days = 90
    burst_tests: Annotated[int, Meta(ge=2)] = 5
    burst_hours: Positive = 24
    muting: bool = False
    ignore: tuple[FindingKind, ...] = ()


class OwnerSettings(Struct, frozen=True):
    subscriptions: dict[str, tuple[str, ...]] = {}
    subscriptions_issue: Annotated[int, Meta(ge=1, lt=2**31)] | None = None


class QuarantineSettings(Struct, frozen=True):
    actions: tuple[ActionKind, ...] = get_args(ActionKind)
    flaky_jobs: Positive = 3
    window_hours: Positive | None = None  # the convention's
    shared_from: Annotated[int, Meta(ge=2)] = 5
    max_issues: Count = 10
    quiet_days: Count = 14
    brake_tests: Positive = 20
    brake_percent: Annotated[int, Meta(ge=0, le=100)] = 20


class SiteSettings(Struct, frozen=True):
    title: str | None = None
    base_url: WebAddress | None = None
    publish_private: bool = False
    notice: str | None = None
    content: str | None = None  # content/, unless that is another generator's
    stale_hours: Positive = 24
    triaged_labels: Pattern = re.compile(r"(?i)^triaged$|^triage[/:] ?accepted$")
    priority_labels: Pattern = re.compile(r"(?i)priority|^p\d$")


class Config(Struct, frozen=True):
    repo: Annotated[str, Meta(pattern=REPOSITORY_NAME)] | None = None
    # A preset's name or a Convention's keys. It depends on the repository: see resolve_convention.
    convention: str | dict[str, Any] | None = None
    source: str | None = None
    bots: tuple[str, ...] = ()
    platforms: dict[str, Pattern] = {}
    roots: dict[str, Pattern] = {}
    commands: tuple[CommandSettings, ...] = ()
    github: GitHubSettings = GitHubSettings()
    actions: ActionsSettings = ActionsSettings()
    clickhouse: ClickHouseSettings = ClickHouseSettings()
    history: HistorySettings = HistorySettings()
    signatures: SignatureSettings = SignatureSettings()
    verdicts: VerdictSettings = VerdictSettings()
    incidents: IncidentSettings = IncidentSettings()
    audit: AuditSettings = AuditSettings()
    owners: OwnerSettings = OwnerSettings()
    quarantine: QuarantineSettings = QuarantineSettings()
    site: SiteSettings = SiteSettings()

    @property
    def project_commands(self) -> tuple[ProjectCommand, ...]:
        return tuple(ProjectCommand(each.run, each.runner, each.folder) for each in self.commands)
