"""`sitegen import`: files, folders and zips of issue dumps, test reports and job logs."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO

from msgspec import structs

from sitegen.collect.archives import ZipWalk, is_zip
from sitegen.collect.context import Context
from sitegen.collect.dumps import read_dump
from sitegen.collect.gated import GATE_ARTIFACT, GatedTests
from sitegen.collect.go_events import is_go_events
from sitegen.collect.reports import CaseCounts
from sitegen.collect.results import (
    JobReports,
    ResultFile,
    is_reported,
    load_log,
    load_report,
    without_reported,
)
from sitegen.collect.xml_reports import XML_SUFFIXES, is_xml
from sitegen.core.disabled import GATE_REPORT
from sitegen.core.jobs import canonical_platform
from sitegen.errors import UnreadableError
from sitegen.model import (
    CLOCK_SKEW,
    MERGE_QUEUE,
    QUEUE_BRANCHES,
    USUAL_TRUNKS,
    Job,
    Repository,
    iso,
    queued_pull,
)
from sitegen.parallel import in_order
from sitegen.runners.names import words
from sitegen.text import day, digest, opening

MAX_FILE_BYTES = 2 << 30

_DUMP_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_DUMP_SUFFIXES, *XML_SUFFIXES, ".log", ".txt", ".zip")
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\]\s*$)')


@dataclass(frozen=True)
class Origin:
    """Where imported results came from, as far as the user says."""

    commit: str = ""
    branch: str = ""
    job: str = ""
    run: str = ""
    attempt: int = 1
    platform: str = ""
    at: datetime | None = None
    rerun: bool = False
    root: str = ""
    event: str = ""
    pull: int | None = None
    ended_at: datetime | None = None


@dataclass
class ImportSummary:
    issues: int = 0
    counts: CaseCounts = field(default_factory=CaseCounts)
    logs: int = 0
    files: int = 0
    repeats: int = 0  # files that the store had already
    off_trunk: bool = False
    is_queued: bool = False
    is_dated: bool = False  # by more than the clock
    rejected: list[tuple[str, str]] = field(default_factory=list)


class Importer:
    def __init__(self, context: Context, repository: Repository) -> None:
        self.summary = ImportSummary()
        self._context = context
        self._repository = repository if repository.name else None
        self._recorder = context.recorder()
        self._origin = Origin()
        self._reports = JobReports(self._record_report)
        self._gated = GatedTests()
        self._reported: set[str] = set()
        self._logs: list[ResultFile] = []

    def add(self, paths: Iterable[Path], origin: Origin) -> None:
        """Import the files in one transaction, so that an interrupted import adds nothing."""
        self._origin, self._gated = origin, GatedTests()
        with self._context.recording(self._recorder):
            files = [file for path in paths for file in self._files_in(path)]
            files.sort(key=lambda file: not _is_from_gate(file))
            with in_order(self._parse_ahead, files, batch=1) as ahead:
                for file, parsed in zip(files, ahead, strict=True):
                    label = _printable(file)
                    self._context.feedback.progress(f"Reading {label}")
                    if parsed:
                        self._add_report(parsed)
                        self._count(label)
                    else:
                        self._add_file(file, label)
            self._reports.finish()
            self._record_logs()
            if self.summary.files:
                self._context.store.repository.set(self._repository)

    def _is_trunk(self, at: datetime) -> bool:
        branch = self._origin.branch.removeprefix("refs/heads/")
        if self._origin.pull or self._event().startswith(("pull_request", MERGE_QUEUE)):
            return False
        if not branch:
            return True
        if self._repository and self._repository.default_branch:
            return self._repository.is_trunk(branch, at)
        return branch in USUAL_TRUNKS

    def _event(self) -> str:
        is_queued = self._origin.branch.removeprefix("refs/heads/").startswith(QUEUE_BRANCHES)
        return self._origin.event or (MERGE_QUEUE if is_queued else "")

    def _files_in(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        files = [file for file in path.rglob("*") if file.name.lower().endswith(_SUFFIXES) and file.is_file()]
        # Surefire writes each report once more as text.
        copies = {
            file.with_name(f"{file.stem.removeprefix('TEST-')}.txt")
            for file in files
            if file.match("TEST-*.xml")
        }
        files = [file for file in files if file not in copies]
        if not files:
            self._reject(_printable(path), UnreadableError(f"the folder has no {', '.join(_SUFFIXES)} file"))
        return sorted(files)

    def _parse_ahead(self, path: Path) -> ResultFile | None:
        """Return a sound report, read on another core. Anything else is left to `_add_file`."""
        with suppress(UnreadableError), _open(path) as file:
            return self._parse(file, _printable(path)) if path.suffix.lower() in XML_SUFFIXES else None
        return None

    def _parse(self, file: IO[bytes], label: str) -> ResultFile:
        report = load_report(file, label, rerun=self._is_rerun())
        report.results = self._context.with_sketches(report.results)
        return report

    def _add_file(self, path: Path, label: str) -> None:
        try:
            with _open(path) as file:
                if is_zip(file):
                    before = self.summary.files + len(self.summary.rejected)
                    ZipWalk(_SUFFIXES, self._add_content, self._reject).walk(file, label)
                    if before == self.summary.files + len(self.summary.rejected):
                        raise UnreadableError(f"the zip has no {', '.join(_SUFFIXES)} file")
                    self._context.store.clear_problem(_public(label))
                else:
                    self._add_content(file, label)
        except UnreadableError as error:
            self._reject(label, error)

    def _add_content(self, file: IO[bytes], label: str) -> None:
        head = file.read(4096)
        file.seek(0)
        start, suffix = opening(head), PurePosixPath(label).suffix.lower()
        if not head:
            raise UnreadableError("the file is empty")
        if suffix in XML_SUFFIXES or is_xml(head) or is_go_events(file):
            self._add_report(self._parse(file, label))
        elif suffix in _DUMP_SUFFIXES or (suffix != ".log" and _JSON_START.match(start)):
            self._add_dump(file)
        elif "\0" in start or start.startswith("<"):
            raise UnreadableError("it is not a JUnit or TRX report, an issue dump, a log or a zip")
        else:
            self._add_log(file, label)
        self._count(label)

    def _count(self, label: str) -> None:
        self.summary.files += 1
        self._context.store.clear_problem(_public(label))

    def _add_dump(self, file: IO[bytes]) -> None:
        context, store = self._context, self._context.store
        dump = read_dump(file, self._repository, context.convention.bots, context.now)
        newest = max((max(issue.created_at, issue.updated_at) for issue in dump.issues), default=context.now)
        self._refuse_future(newest)
        store.issues.save_imported(dump.issues)
        self.summary.issues += len(dump.issues)
        self._repository = dump.repository or self._repository
        store.issues_as_of.set(max(newest, store.issues_as_of.get() or newest))

    def _refuse_future(self, moment: datetime) -> None:
        if moment > (now := self._context.now) + CLOCK_SKEW:
            raise UnreadableError(f"it is dated {day(moment)}, but today is {day(now)}. Check the clocks")

    def _add_report(self, report: ResultFile) -> None:
        if self._origin.commit or self._origin.job or self._origin.run:
            self._reports.add(report)
        else:  # each file is a run of its own
            self._record_report(report)

    def _record_report(self, report: ResultFile) -> None:
        self.summary.counts += report.counts
        if self._origin.job or self._origin.run:  # with less, a report without the gate may be another job's
            jobs = [self._job(report).platform]
            if report.is_from_gate:
                self._gated.add(jobs, report.results)
            else:
                report.results = self._gated.taken_from(report.results, jobs)
        failed = {failure.test.name for failure in report.results.failed if failure.test}
        if self._origin.commit or self._origin.job:  # then the files are of one job, even without --run
            self._reported |= failed
        if failed and self._origin.run:  # its log may have been imported already
            names = set(map(words, failed))
            self._recorder.drop_logged(self._job(report), lambda test: is_reported(test, names))
        self._record(report)

    def _add_log(self, file: IO[bytes], label: str) -> None:
        log = load_log(file, label, failed=False)
        # Nothing else tells a green job's log from any other text.
        if not log.results.failed and not log.results.at and not label.lower().endswith(".log"):
            raise UnreadableError(
                "it is not a test report or an issue dump, and as a log it shows no failure"
            )
        log.results.rerun = self._is_rerun()
        self.summary.logs += 1
        self._logs.append(log)

    def _record_logs(self) -> None:
        """Record the logs last, so that one adds no failure that its job's report has already."""
        for log in self._logs:
            reported = self._reported | self._recorder.failures_reported(self._job(log).key)
            log.results = self._context.with_sketches(without_reported(log.results, reported))
            self._record(log)
        self._logs.clear()
        self._reported.clear()

    def _record(self, file: ResultFile) -> None:
        job, label, results = self._job(file), file.name, file.results
        if self._origin.root:
            results = structs.replace(results, root=self._origin.root)
        else:
            results = self._context.with_root(results, [label, self._origin.job])
        self.summary.repeats += not self._recorder.add(job, file.digest, results, is_report=file.is_report)
        self.summary.off_trunk |= not job.trunk
        self.summary.is_queued |= job.is_queued
        self.summary.is_dated |= bool(self._origin.at) or job.at == results.at
        if results.at and not self._origin.at and job.at != results.at:
            self._context.feedback.warn(
                f"{label} is dated {day(results.at)}, which is in the future. That date is refused: its "
                "results were imported with the current time. Check the clocks, or give the right time with --at."
            )
        as_of = self._context.store.results_as_of
        as_of.set(max(job.at, as_of.get() or job.at))

    def _job(self, file: ResultFile) -> Job:
        origin, repository, now, results = self._origin, self._repository, self._context.now, file.results
        # The folder counts too, because `gh run download` names one after each artifact.
        names = [origin.job, *reversed(Path(file.name).absolute().parts[-2:])]
        platform = canonical_platform(origin.platform.lower()) or self._context.platform_of(names)
        told = origin.commit, origin.branch, origin.job, origin.run, str(origin.attempt), str(origin.rerun)
        # With --run, the files on a platform make one job. Without, each file is a run of its own.
        which = [platform]
        if not origin.run:
            which = [origin.platform, iso(origin.at) if origin.at else "", file.digest.hex()]
        written_at = results.at if results.at and results.at < now + CLOCK_SKEW else now
        url = f"{repository.url}/actions/runs/{origin.run}" if repository and origin.run.isdecimal() else ""
        return Job(
            key=f"import/{digest(*told, *which, length=24)}",
            at=origin.at or written_at,
            name=origin.job,
            commit=origin.commit,
            run=origin.run,
            attempt=origin.attempt,
            url=url,
            platform=platform,
            trunk=self._is_trunk(origin.at or written_at),
            rerun=results.rerun,
            event=self._event(),
            pull=origin.pull or queued_pull(origin.branch),
            ended_at=origin.ended_at,
        )

    def _is_rerun(self) -> bool:
        return self._origin.rerun or self._context.is_rerun(self._origin.job)

    def _reject(self, label: str, error: UnreadableError) -> None:
        self.summary.rejected.append((label, str(error)))
        self._context.reject(label, str(error), shown_as=_public(label))


def _open(path: Path) -> IO[bytes]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableError(f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
        if not path.is_file():
            raise UnreadableError("it is not a regular file; save it to one first")
        return path.open("rb")
    except OSError as error:
        raise UnreadableError(str(error.strerror).lower()) from None


def _is_from_gate(path: Path) -> bool:
    """Return whether it is the gate's report or its action's artifact, which must be read before the runner's own."""
    with suppress(UnreadableError), _open(path) as file:
        return path.name.startswith(GATE_ARTIFACT) or GATE_REPORT.encode() in file.read(100)
    return False


def _printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")


def _public(label: str) -> str:
    """Return the end of a path. The status page is public, and the layout of someone's disk is not."""
    return "/".join(PurePosixPath(label).parts[-2:]).lstrip("/")
