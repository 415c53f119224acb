"""Every config key, with its default. docs/configuration.md explains them, and a test keeps the two alike."""

import re
from typing import Annotated, Any

from msgspec import Meta, Struct

REPOSITORY_NAME = r"^[A-Za-z0-9_][\w-]*/[\w.-]+$"

Positive = Annotated[int, Meta(ge=1, le=1_000_000)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
Days = Annotated[int, Meta(ge=1, le=36_500)]
Pattern = re.Pattern[str]


class Convention(Struct, frozen=True):
    """How a project's issues name their tests."""

    extends: str = "disabled"
    labels: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    bots: tuple[str, ...] = ()
    known_platforms: tuple[str, ...] = ()
    job_platforms: dict[str, Pattern] = {}
    pytorch_runner: bool = False


class GitHubSettings(Struct, frozen=True):
    max_wait_seconds: Count = 300


class ActionsSettings(Struct, frozen=True):
    enabled: bool = True
    workflows: tuple[str, ...] = ()
    ignore_workflows: tuple[str, ...] = ("sitegen.yml",)
    artifacts: tuple[str, ...] = ()
    rerun_jobs: Pattern = re.compile(r"(?i)rerun[\W_]disabled")
    lookback_days: Days = 90
    max_requests: Positive = 500
    reserve_percent: Annotated[int, Meta(ge=0, le=99)] = 30
    max_download_mb: Positive = 500


class HistorySettings(Struct, frozen=True):
    retention_days: Days = 180
    samples: Positive = 3


class SignatureRule(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    match: Pattern | None = None
    ids: tuple[Annotated[str, Meta(pattern=r"^[0-9a-f]{12}$")], ...] = ()
    infrastructure: bool | None = None

    def __post_init__(self) -> None:
        if not self.match and not self.ids:
            raise ValueError("A rule needs `match` or `ids`")


class SignatureSettings(Struct, frozen=True):
    masks: dict[str, Pattern] = {}
    wrappers: tuple[Pattern, ...] = ()
    generic: tuple[Pattern, ...] = ()
    rules: tuple[SignatureRule, ...] = ()


class SiteSettings(Struct, frozen=True):
    title: str | None = None
    base_url: Annotated[str, Meta(pattern=r"^https?://[^\s?#]+$")] | None = None
    notice: str | None = None
    content: str = "content"


class Config(Struct, frozen=True):
    repo: Annotated[str, Meta(pattern=REPOSITORY_NAME)] | None = None
    # A preset's name or a Convention's keys. It depends on the repository: see resolve_convention.
    convention: str | dict[str, Any] | None = None
    bots: tuple[str, ...] = ()
    platforms: dict[str, Pattern] = {}
    github: GitHubSettings = GitHubSettings()
    actions: ActionsSettings = ActionsSettings()
    history: HistorySettings = HistorySettings()
    signatures: SignatureSettings = SignatureSettings()
    site: SiteSettings = SiteSettings()
