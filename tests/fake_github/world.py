"""The repository's state, and the things that people and CI do to it."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

BOT = "github-actions[bot]"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def stamp(moment):
    return moment and moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Event:
    id: int
    kind: str  # GraphQL's type name
    at: datetime
    actor: str | None
    fields: dict


@dataclass
class Issue:
    world: "World" = field(repr=False)
    number: int
    title: str
    body: str
    author: str | None
    association: str
    created_at: datetime
    updated_at: datetime
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    events: list = field(default_factory=list)
    edited_at: datetime | None = None
    editor: str | None = None
    closed_at: datetime | None = None
    state_reason: str | None = None
    locked: bool = False
    moved_to: str | None = None  # the repository that it was transferred to

    @property
    def url(self):
        return f"https://github.com/{self.world.name}/issues/{self.number}"

    @property
    def comments(self):
        return [event for event in self.events if event.kind == "IssueComment"]

    def record(self, kind, actor, **fields):
        self.events.append(Event(next(self.world.ids), kind, self.world.now, actor, fields))
        if kind != "CrossReferencedEvent":  # as on GitHub, that one leaves the issue untouched
            self.updated_at = self.world.now
        return self.events[-1]

    def comment(self, body, by="maintainer", minimized=False):
        association = "MEMBER" if by == "maintainer" else "NONE"
        return self.record(
            "IssueComment", by, body=body, isMinimized=minimized, authorAssociation=association
        )

    def edit(self, body, by="maintainer"):
        self.body, self.editor = body, by
        self.edited_at = self.updated_at = self.world.now

    def close(self, by="maintainer", reason="completed", closer=None):
        self.closed_at, self.state_reason = self.world.now, reason
        self.record("ClosedEvent", by, stateReason=reason.upper(), closer=closer)
        return self

    def reopen(self, by="maintainer"):
        self.closed_at, self.state_reason = None, "reopened"
        self.record("ReopenedEvent", by)

    def label(self, name, by="maintainer"):
        self.labels.append(name)
        self.record("LabeledEvent", by, label={"name": name})

    def unlabel(self, name, by="maintainer"):
        self.labels.remove(name)
        self.record("UnlabeledEvent", by, label={"name": name})

    def retitle(self, title, by="maintainer"):
        self.record("RenamedTitleEvent", by, previousTitle=self.title)
        self.title = title

    def mention_in_pull(self, number, title, repository=None, private=False, closes=True, by="maintainer"):
        home = repository or self.world.name
        source = {
            "__typename": "PullRequest",
            "number": number,
            "title": title,
            "url": f"https://github.com/{home}/pull/{number}",
            "state": "OPEN",
            "repository": {"nameWithOwner": home, "isPrivate": private},
        }
        self.record("CrossReferencedEvent", by, source=source, willCloseTarget=closes)


@dataclass
class Job:
    id: int
    name: str
    conclusion: str | None
    attempt: int
    started_at: datetime
    log: bytes | None  # None: it has expired
    labels: tuple
    has_runner: bool = True


@dataclass
class Artifact:
    id: int
    name: str
    content: bytes
    created_at: datetime
    expired: bool = False


@dataclass
class Run:
    world: "World" = field(repr=False)
    id: int
    created_at: datetime
    sha: str
    workflow: str = "CI"
    run_name: str | None = None  # GitHub gives it in place of the workflow's name
    message: str = "A change"  # of its commit
    event: str = "push"
    branch: str = "main"
    fork: str | None = None
    finished: bool = True
    ended_as: str | None = None  # where its jobs do not tell
    attempt: int = 1
    file: str | None = None  # where its name does not tell
    pull: int | None = None  # GitHub leaves a fork's out
    jobs: list = field(default_factory=list)
    artifacts: list = field(default_factory=list)

    @property
    def path(self):
        return f".github/workflows/{self.file or self.workflow.lower().replace(' ', '-')}.yml"

    @property
    def conclusion(self):
        failed = any(job.conclusion == "failure" for job in self.jobs if job.attempt == self.attempt)
        return self.ended_as or (("failure" if failed else "success") if self.finished else None)

    def job(self, name="test", conclusion="success", log="", labels=("ubuntu-latest",), started_at=None):
        log = log.encode() if isinstance(log, str) else log
        job = Job(
            next(self.world.ids), name, conclusion, self.attempt, started_at or self.world.now, log, labels
        )
        self.jobs.append(job)
        return job

    def check_run(self, name, conclusion):
        """As a test reporter makes one. GitHub lists it among the jobs."""
        self.job(name, conclusion, log=None, labels=()).has_runner = False

    def artifact(self, name, content, expired=False):
        uploaded = self.world.now + timedelta(seconds=30)
        # GitHub's ids rise from day to day, but are not in upload order.
        artifact_id = uploaded.toordinal() * 100_000 - next(self.world.ids) % 100_000
        self.artifacts.append(Artifact(artifact_id, name, content, uploaded, expired))
        return self.artifacts[-1]


@dataclass
class Pull:
    number: int
    head: str
    merge_base: str
    title: str = "A change"
    body: str = ""
    commit_messages: tuple = ("A change",)
    shas: tuple = ()  # of further commits
    base: str = ""  # the default branch
    thread: Issue | None = None


class World:
    def __init__(self, name="acme/widgets"):
        self.name, self.former_names = name, []
        self.private = False
        self.default_branch, self.former_branches = "main", []
        self.pages = None  # what the Pages API says
        self.deployments = []  # to Pages, oldest first: each one's state, and its run or None
        self.idle_workflows = set()  # the paths of those that GitHub has switched off
        self.git_root, self.may_push, self.pushed_bytes = None, True, 0
        self.dispatches = []  # the workflow files that were started through the API
        self.now = START
        self.viewer = BOT
        self.issues, self.pulls, self.runs = {}, {}, []
        self.files = {}
        self.caches = {}  # id: (key, time, content)
        self.writers = set()
        self.unindexed = set()  # issues that search has yet to learn of
        self.ids = itertools.count(9_000_000_000)  # past 32 bits, like GitHub's
        self._numbers = itertools.count(1)

    def advance(self, **span):
        self.now += timedelta(**span)

    def rename_default_branch(self, name):
        """Earlier runs keep the old name. A cache belongs to its branch's name."""
        self.former_branches.append(self.default_branch)
        self.default_branch = name
        self.caches.clear()

    def issue(self, title, body="", author="maintainer", association=None, labels=("skipped",), assignees=()):
        association = association or ("MEMBER" if author == "maintainer" else "NONE")
        issue = Issue(self, next(self._numbers), title, body, author, association, self.now, self.now)
        issue.labels, issue.assignees = list(labels), list(assignees)
        self.issues[issue.number] = issue
        return issue

    def pull(self, head, merge_base, **fields):
        thread = Issue(self, next(self._numbers), "", "", "contributor", "NONE", self.now, self.now)
        self.pulls[thread.number] = Pull(thread.number, head, merge_base, thread=thread, **fields)
        return self.pulls[thread.number]

    def run(self, sha=None, **fields):
        run_id = next(self.ids)
        fields.setdefault("branch", self.default_branch)
        self.runs.append(Run(self, run_id, self.now, sha or f"{run_id:x}"[::-1].ljust(40, "0"), **fields))
        return self.runs[-1]
