"""The reports of a run: those that its runners write, and the gate's own."""

import glob
import io
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4
from xml.etree.ElementTree import Element, ElementTree, SubElement, fromstring

from msgspec import structs

from sitegen import runners
from sitegen.collect.go_events import is_go_events
from sitegen.collect.reports import NamedSuite, failure_text, milliseconds, read_report
from sitegen.collect.suites import clip
from sitegen.collect.xml_reports import XML_SUFFIXES, utf8_chunks
from sitegen.core.disabled import GATE_REPORT
from sitegen.core.tests import SUITE_SETUP, TestId, one_ends_the_other
from sitegen.errors import UnreadableError
from sitegen.gate.journal import Case, Outcome, Test
from sitegen.redaction import redact
from sitegen.runners import TestKey
from sitegen.signatures.values import redact_output

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}

_redact_name = lru_cache(redact)  # a suite comes with each of its tests


class Report(NamedTuple):
    path: Path
    suites: Sequence[NamedSuite]

    @property
    def is_trx(self) -> bool:
        """Return whether it is .NET's, whose tests no hook reaches, whatever they are called."""
        return any(named.suite.is_from_trx for named in self.suites)

    def cases(self, root: Path) -> Iterator[Case]:
        """Yield one for each <testcase>, and for each suite that has an error of its own."""
        for number, (suite, runner, keys) in enumerate(self.suites):
            batch = f"{self.path}:{number}"
            for position, plain in enumerate(keys):
                key, detail = TestKey(*plain), suite.details.get(position)
                test = Test(key.runner, str(root), key.suite, key.name, key.file, key.within, key.project)
                outcome, error = Outcome.PASSED, ""
                if detail and detail.has_failed:
                    outcome, error = Outcome.FAILED, failure_text(detail, suite)
                elif detail and detail.skip_message is not None:
                    outcome, error = Outcome.SKIPPED, detail.skip_message
                yield Case(
                    test=test,
                    outcome=outcome,
                    seconds=max(milliseconds(suite.times[position]), 0) / 1000,
                    error=error,
                    retried=tuple(detail.earlier_failures) if detail else (),
                    batch=batch,
                )
            if suite.own.failures:
                test = Test(runner.id, str(root), suite.name, SUITE_SETUP)
                yield Case(
                    test=test, outcome=Outcome.FAILED, error=failure_text(suite.own, suite), batch=batch
                )


class ReportWatch:
    """Made before the run. A file is this run's if it is new or has changed since, whatever the clocks say."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        self._before = {path: _state(path) for pattern in patterns for path in _files(pattern)}

    def fresh(self) -> set[Path]:
        """Return this run's files, unread."""
        paths = (path for pattern in self._patterns for path in _files(pattern))
        return {path.resolve() for path in paths if _state(path) != self._before.get(path)}

    def written(self) -> tuple[list[Report], list[str]]:
        """Return this run's reports, and what is wrong with any."""
        reports: dict[Path, Report] = {}
        problems = []
        for pattern in self._patterns:
            fresh = [path for path in _files(pattern) if _state(path) != self._before.get(path)]
            if not fresh:
                problems.append(f"The run wrote no report at {pattern}.")
            for path in fresh:
                try:
                    reports[path.resolve()] = read(path)
                except (UnreadableError, OSError) as error:
                    problems.append(f"The report {path} cannot be used: {error}.")
        return list(reports.values()), problems


def read(path: Path) -> Report:
    return Report(path, read_report(io.BytesIO(path.read_bytes())))


def _files(pattern: str) -> list[Path]:
    """Return the files that match. A folder stands for the XML and TRX in it."""
    if Path(pattern).exists():
        paths = [Path(pattern)]
    else:
        found = glob.glob(pattern, recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
        paths = [Path(each) for each in found]
    in_folders = (file for path in paths for suffix in XML_SUFFIXES for file in path.rglob(f"*{suffix}"))
    return sorted({*in_folders, *(path for path in paths if not path.is_dir())})


def _state(path: Path) -> tuple[int, ...] | None:
    """Return what changes when a file is written, or None for a link that leads nowhere."""
    if not path.exists():
        return None
    facts = path.stat()
    return facts.st_mtime_ns, facts.st_size, facts.st_ino


def write_own(folder: Path, root: str, cases: Iterable[Case], seeds: Mapping[str, Mapping[str, str]]) -> None:
    """Write one more report into the folder, of tests that ran in `root`.

    It is redacted as the store would redact it, since GitHub masks secrets in a log but not in an artifact.
    """
    document = Element("testsuites", name=GATE_REPORT, root=root)
    document.extend(_suites(map(_redacted, cases), seeds))
    ElementTree(document).write(folder / f"{uuid4().hex}.xml", "utf-8", xml_declaration=True)


def _redacted(case: Case) -> Case:
    suite, name, within = map(_redact_name, (case.test.suite, case.test.name, case.test.within))
    test = structs.replace(case.test, suite=suite, name=name, within=within)
    error, *retried = (text and redact_output(clip(text)) for text in (case.error, *case.retried))
    return structs.replace(case, test=test, error=error, retried=tuple(retried))


def copy(report: Report, folder: Path) -> None:
    shutil.copyfile(report.path, folder / f"{uuid4().hex[:8]}-{report.path.name}")


def restore_failures(reports: Sequence[Report], muted: Iterable[Case]) -> None:
    """Put the muted failures back into the runners' reports, from which the site would learn nothing of them."""
    places: dict[str, list[tuple[Report, int, Case]]] = defaultdict(list)
    for report in reports:
        listed = (case for case in report.cases(Path()) if case.test.name != SUITE_SETUP)
        for position, case in enumerate(listed):
            places[plain_name(case.test)].append((report, position, case))
    changes: dict[Path, list[tuple[int | None, Case]]] = defaultdict(list)
    for case in muted:
        candidates = places[plain_name(case.test)]
        alike = [place for place in candidates if _may_be_one(place[2].test, case.test)]
        if alike:
            # Where a report names no files, the muted one is that which did not pass.
            report, position, listed_case = min(alike, key=lambda place: place[2].outcome is Outcome.PASSED)
            candidates.remove((report, position, listed_case))
            changes[report.path].append((position, case))
        else:
            changes[reports[0].path].append((None, case))
    for path, of_report in changes.items():
        _amend(path, of_report)


def plain_name(test: Test) -> str:
    """Return the name in a form that is the same in a runner's report and in the gate's."""
    return _id_of(test).name


def _id_of(test: Test) -> TestId:
    return runners.unplaced(TestKey(test.suite, test.name, test.file, test.runner, test.within)).id


def _may_be_one(test: Test, other: Test) -> bool:
    one, two = _id_of(test), _id_of(other)
    return one.suite == two.suite and one_ends_the_other(one.place.module, two.place.module)


def _amend(path: Path, changes: list[tuple[int | None, Case]]) -> None:
    """Give the cases at these positions their failures. One without a position is added."""
    content = io.BytesIO(path.read_bytes())
    if is_go_events(content):
        with path.open("a", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(event)}\n" for _, case in changes for event in _go_events(case))
        return
    document = fromstring(b"".join(utf8_chunks(content)).decode())
    elements = list(document.iter("testcase"))
    for position, case in changes:
        if position is not None:
            element = elements[position]
            element[:] = [child for child in element if child.tag not in ("skipped", "failure", "error")]
            _add_outcome(element, case)
    document.extend(_suites((case for position, case in changes if position is None), {}))
    for suite in (*document.iter("testsuites"), *document.iter("testsuite")):
        for total, tag in _TOTALS.items():
            if total in suite.attrib:
                suite.set(total, str(sum(case.find(tag) is not None for case in suite.iter("testcase"))))
    ElementTree(document).write(path, "utf-8", xml_declaration=True)


def _go_events(case: Case) -> Iterator[dict[str, object]]:
    about = {"Package": case.test.suite, "Test": case.test.name}
    yield {"Action": "output", **about, "Output": case.error}
    yield {"Action": "fail", **about, "Elapsed": case.seconds}
    yield {"Action": "pass", "Package": case.test.suite}


def _suites(cases: Iterable[Case], seeds: Mapping[str, Mapping[str, str]]) -> Iterator[Element]:
    for (batch, runner, within, project), group in groupby(cases, _suite_of):
        suite = _element("testsuite", writer=GATE_REPORT, runner=runner, within=within, project=project)
        if seeds.get(batch):
            properties = (
                _element("property", name=f"seed.{name}", value=seed) for name, seed in seeds[batch].items()
            )
            SubElement(suite, "properties").extend(properties)
        for case in group:
            test = case.test
            element = _element(
                "testcase", classname=test.suite, name=test.name, file=test.file, time=f"{case.seconds:.3f}"
            )
            _add_outcome(element, case)
            suite.append(element)
        yield suite


def _suite_of(case: Case) -> tuple[str, str, str, str]:
    return case.batch, case.test.runner, case.test.within, case.test.project


def _add_outcome(element: Element, case: Case) -> None:
    has_passed = case.outcome is Outcome.PASSED
    element.extend(
        _element("flakyFailure" if has_passed else "rerunFailure", error) for error in case.retried
    )
    if case.outcome is Outcome.SKIPPED:
        element.append(_element("skipped", message=case.error))
    elif case.outcome is Outcome.TEARDOWN_FAILED:
        element.append(_element("error", case.error, message="failed on teardown with an error"))
    elif not has_passed:
        element.append(_element("failure", case.error, muted="true" if case.outcome is Outcome.MUTED else ""))


def _element(tag: str, text: str = "", **attributes: str) -> Element:
    element = Element(tag, {name: _as_xml(value) for name, value in attributes.items() if value})
    element.text = _as_xml(clip(text))
    return element


def _as_xml(text: str) -> str:
    """Spell out the characters that XML forbids, as pytest does."""
    return _NOT_XML.sub(lambda match: f"#x{ord(match[0]):02X}", text)
