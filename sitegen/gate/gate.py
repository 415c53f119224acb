"""One gated run of a command, and what is to be said of it. The gate never turns a red exit code green."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from sitegen import runners
from sitegen.claims import issues_being_fixed
from sitegen.client.site import Site
from sitegen.core.disabled import EVERY_ISSUE, Entry, ListedTest, State
from sitegen.errors import SitegenError
from sitegen.feedback import Feedback
from sitegen.gate import reports
from sitegen.gate.journal import Case, LeftOut, Outcome, Test
from sitegen.gate.matching import Matcher, Workspace
from sitegen.gate.novelty import new_error
from sitegen.gate.rerunning import Run, without_disabled
from sitegen.gate.watching import Watcher
from sitegen.git import git, top_of
from sitegen.text import listing, plural, quotable, some_of

_FAILED_BY_ITSELF = "No other test failed, but the command did. Its output above says why."
_ABOUT_COVERAGE = " If that is a coverage threshold: a disabled test covers no code after its failure."
_UNREACHED = (
    "The gate saw no test run, so it could mute nothing. If tests did run, the command may have dropped or replaced "
    "the variables that the gate gets into a runner with, such as PYTHONPATH, NODE_OPTIONS or GOFLAGS. Keep them, or "
    "move the gate inside the container or sudo. For a runner that docs/gate.md does not list, skip the test in its "
    "source."
)


@dataclass(frozen=True)
class Options:
    site: Site
    platforms: set[str]
    root: str | None
    patterns: Sequence[str]  # of the reports that the command writes
    out: Path | None
    limit_seconds: float  # for one disabled test


class Ruling(NamedTuple):
    """The gate's decision on one failing test."""

    name: str
    entry: Entry | None = None
    objection: str = ""  # why it is not forgiven
    new_error: str = ""  # which the site has not seen in this test


@dataclass
class Result:
    exit_code: int
    rulings: list[Ruling] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    to_prove: list[ListedTest] = field(default_factory=list)  # those that the pull request says it fixes


class Gate:
    def __init__(self, command: Sequence[str], options: Options, feedback: Feedback) -> None:
        self._command, self._options, self._feedback = command, options, feedback
        self._workspace = Workspace(top_of(Path.cwd()), options.root)
        self._remarks: list[str] = []
        self._seeds: dict[str, dict[str, str]] = {}

    def run(self) -> Result:
        watch = reports.ReportWatch(self._options.patterns)
        run = without_disabled(
            self._run_once, self._disabled_among, partial(self._changes_since, time.time())
        )
        written, problems = watch.written()
        names = {reports.plain_name(case.test) for case in run.cases} if written else set()
        unreached = [report for report in written if report.is_trx or names.isdisjoint(_names_in(report))]
        try:
            self._keep_evidence(run.cases, [each for each in written if each not in unreached], unreached)
        except (OSError, SyntaxError) as error:  # the second is ElementTree's
            problems.append(f"A report could not be written: {error}.")
        if run.is_final:
            return Result(run.code or 1, remarks=["The run was ended by a signal."])
        result = self._judge(run, [case for each in unreached for case in each.cases(Path.cwd())])
        result.to_prove = self._unproven(run.cases) if self._claimed else []
        result.remarks += [*self._remarks, *problems]
        return result

    # The list is fetched only once a test fails, or the change claims a fix.

    @cached_property
    def _entries(self) -> list[Entry]:
        try:
            return self._options.site.disabled(self._workspace.top)
        except SitegenError as error:
            self._remarks.append(f"No test counts as disabled. {error}")
            return []

    @cached_property
    def _claimed(self) -> set[str]:
        return issues_being_fixed(self._workspace.top)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._entries, self._workspace, self._options.platforms, self._claimed)

    def _disabled_among(self, tests: Collection[Test]) -> set[Test]:
        return self._matcher.disabled_among(tests)

    def _changes_since(self, start: float) -> str:
        """Return an objection if the command has changed the project. A linter that mends a file passes next time."""
        top = self._workspace.top
        modified = git("diff", "--name-only", "-z", "HEAD", cwd=top).split("\0")[:-1]
        changed = [
            path for path in modified if not (top / path).exists() or (top / path).stat().st_mtime >= start
        ]
        if not changed:
            return ""
        return (
            f"The command changed {some_of([f'`{quotable(path, 100)}`' for path in changed])}, so a second run without "
            "the disabled test would be of other code. Move the step that writes to tracked files out of the gate."
        )

    def _run_once(self, left_out: LeftOut) -> Run:
        if left_out:
            self._feedback.note(
                f"\nsitegen gate: running the command again without {plural(len(left_out), 'disabled test')} "
                "that could not be muted.\n"
            )
        options = self._options
        watcher = Watcher(self._workspace, options.limit_seconds, self._disabled_among, options.patterns)
        ending, cases, seeds = watcher.run(self._command, left_out)
        self._seeds |= seeds
        return Run(ending.code, cases, is_final=ending.was_interrupted)

    def _keep_evidence(
        self, cases: list[Case], reached: list[reports.Report], unreached: list[reports.Report]
    ) -> None:
        if out := self._options.out:
            out.mkdir(parents=True, exist_ok=True)
            by_root = defaultdict(list)
            for case in cases:
                by_root[self._workspace.root_of(case.test)].append(case)
            for root, of_root in by_root.items():
                reports.write_own(out, root, of_root, self._seeds)
            for report in unreached:
                reports.copy(report, out)
        if reached:
            reports.restore_failures(reached, (case for case in cases if case.outcome is Outcome.MUTED))

    def _judge(self, run: Run, unreached: list[Case]) -> Result:
        muted = [case for case in run.cases if case.outcome is Outcome.MUTED]
        doubtful = self._matcher.in_doubt({case.test for case in muted}, run.cases) if muted else set()
        result = Result(run.code or int(bool(doubtful)), remarks=[run.objection] if run.objection else [])
        rulings = []
        if result.exit_code:
            failed = [case for case in run.cases if case.has_failed]
            beyond_reach = [case for case in unreached if case.has_failed]
            self._matcher.look_up(case.test for case in (*failed, *beyond_reach))
            rulings += [self._ruling(case, self._why_not_muted(case, failed, run)) for case in failed]
            rulings += [self._ruling(case, "the gate could not reach its runner") for case in beyond_reach]
            if run.cases and not (rulings or doubtful or run.objection):
                result.remarks.append(_FAILED_BY_ITSELF + (_ABOUT_COVERAGE if muted else ""))
        twins = "several tests of this run have its name, and nothing tells which of them is disabled"
        failed_again = {case.test for case in run.cases if case.has_failed and result.exit_code}
        muted = [case for case in muted if case.test not in failed_again]
        rulings += [self._ruling(case, twins if case.test in doubtful else "") for case in muted]
        result.rulings = list(dict.fromkeys(rulings))
        if (result.exit_code and (unreached or not run.cases)) or (
            self._options.out and not (run.cases or unreached)
        ):
            result.remarks.append(_UNREACHED)
        return result

    def _unproven(self, cases: list[Case]) -> list[ListedTest]:
        """Return the tests that this change says it fixes, less those that the pytest plugin has put to the proof."""
        tried = (case.test for case in cases if case.is_being_proved)
        proven = {entry.test for test in tried for entry in self._matcher.entries_of(test)}
        being_fixed = (entry.test for entry in self._entries if entry.issue in self._claimed)
        return [test for test in dict.fromkeys(being_fixed) if test not in proven]

    def _why_not_muted(self, case: Case, failed: list[Case], run: Run) -> str:
        """Return why a test that is disabled failed the run all the same, or nothing if others did."""
        if case.outcome is Outcome.TEARDOWN_FAILED:
            return "it failed in a teardown, which may be that of a whole suite"
        if all(self._matcher.decision(each.test).state is State.DISABLED for each in failed):
            why = "" if run.objection else ", and leaving it out did not help. Its error may be from a hook"
            return f"it cannot be muted{why}"
        return ""

    def _ruling(self, case: Case, objection: str) -> Ruling:
        """Return the ruling. `objection` applies if the test is disabled."""
        matcher, key = self._matcher, self._workspace.key_of(case.test)
        name = runners.spelled(key)
        state, entry = matcher.decision(case.test)
        if not entry:
            return Ruling(name, objection=self._why_unlisted(case.test))
        if state is State.DISABLED:
            return Ruling(
                name, entry, objection, new_error(case.error, name, entry.test, self._workspace.top)
            )
        if state is State.DISABLED_ELSEWHERE:
            elsewhere = {platform for other in matcher.entries_of(case.test) for platform in other.platforms}
            here = listing(sorted(self._options.platforms))
            return Ruling(name, entry, f"it is disabled on {listing(sorted(elsewhere))}, not on {here}")
        if entry.issue in self._claimed:
            return Ruling(name, entry, f"this change says that it fixes #{entry.issue}")
        return Ruling(name, entry, f"REENABLED_ISSUES is {EVERY_ISSUE}")

    def _why_unlisted(self, test: Test) -> str:
        if self._matcher.is_outside_tests(test):
            return "it is a failure outside any test"
        if namesake := self._matcher.namesake_of(test):
            return f"the disabled test of that name is in {namesake.test.place}. If it is that very test, check --root"
        return "it is not disabled"


def _names_in(report: reports.Report) -> set[str]:
    return {reports.plain_name(case.test) for case in report.cases(Path())}
