"""Grouping failures, from CI and quoted in issues, by signature."""

import re
from collections.abc import Iterator

from sitegen.conventions.body import find_repro
from sitegen.grammar import without_parameters
from sitegen.model import Snapshot
from sitegen.report.entities import Cause, Example, Sighting, Test
from sitegen.report.tickets import Ticket
from sitegen.signatures import Analyser
from sitegen.signatures.formats.python import frames_in
from sitegen.signatures.scope import runs_test

_EXCERPTS_READ = 10
_MAX_ANALYSED = 4_000_000  # characters of a shared issue's errors, counted once for each of its tests
_CHECKOUT = re.compile(r"^(?:/|\w:).*?/(?:test/|(?=tests/)|(?=[^/]*$))")


def find_causes(tests: list[Test], snapshot: Snapshot, analyser: Analyser) -> None:
    """Give each test its sightings, and through them its causes."""
    quoted = _quoted(tests)
    sampled = {
        test: list(dict.fromkeys(f.sample_id for f in test.history.failures if f.sample_id)) for test in tests
    }
    failures = [
        (text, test.full_name)
        for test in tests
        for text in (
            *(text for _, text in quoted[test]),
            *(snapshot.samples[each].text for each in sampled[test]),
        )
    ]
    analyses = iter(analyser.analyse_all(failures))  # taken below in the same order
    causes: dict[str, Cause] = {}
    for test in tests:
        sightings = _Sightings(test, causes)
        for ticket, text in quoted[test]:
            example = Example(text, next(analyses), ticket.issue.created_at, ticket=ticket)
            for sighting in sightings.of(example) if example.analysis.recognised else ():
                if ticket not in sighting.tickets:
                    sighting.tickets.append(ticket)
        by_sample = {}
        for sample_id in sampled[test]:
            job_id, text = snapshot.samples[sample_id]
            job = snapshot.jobs[job_id].job if job_id in snapshot.jobs else test.history.failures[0].job
            by_sample[sample_id] = sightings.of(Example(text, next(analyses), job.at, job))
        for failure in test.history.failures:
            for sighting in by_sample[failure.sample_id] if failure.sample_id else ():
                sighting.failures.append(failure)
        test.sightings = sightings.ranked()
        test.repro = _repro(test)
        test.file = test.file or _file_in_traceback(test)
    for cause in causes.values():
        cause.sightings.sort(key=lambda sighting: (sighting.test.status != "disabled", -sighting.count))


class _Sightings:
    def __init__(self, test: Test, causes: dict[str, Cause]) -> None:
        self._test, self._causes = test, causes
        self._found: dict[str, Sighting] = {}

    def of(self, example: Example) -> list[Sighting]:
        for position, signature in enumerate(example.analysis.signatures):
            if signature.id not in self._found:
                cause = self._causes.setdefault(signature.id, Cause(signature))
                self._found[signature.id] = Sighting(self._test, cause, example)
                cause.sightings.append(self._found[signature.id])
            sighting = self._found[signature.id]
            sighting.texts.append(example.text)
            sighting.is_primary |= position == 0
            if example.at > sighting.example.at:
                sighting.example = example
        return [self._found[signature.id] for signature in example.analysis.signatures]

    def ranked(self) -> list[Sighting]:
        """What still happens comes before what happened more."""
        found = list(self._found.values())
        newest = max((sighting.last_seen for sighting in found), default=None)
        return sorted(
            found,
            key=lambda s: (not s.is_primary, bool(newest and (newest - s.last_seen).days >= 14), -s.count),
        )


def _quoted(tests: list[Test]) -> dict[Test, list[tuple[Ticket, str]]]:
    """The errors that each test's issues quote for it."""
    tickets = {ticket for test in tests for ticket in test.own_tickets}
    excerpts = {ticket: list(_excerpts(ticket)) for ticket in tickets}
    return {
        test: [
            (ticket, text)
            for ticket in test.own_tickets
            for text, about in excerpts[ticket]
            if not about or without_parameters(test.name) in about
        ]
        for test in tests
    }


def _excerpts(ticket: Ticket) -> Iterator[tuple[str, set[str]]]:
    """Each with the tests of a shared issue that it names. It is then no evidence about the others."""
    names = [without_parameters(target.name) for target in ticket.reading.targets if ticket.reading.is_list]
    room = _MAX_ANALYSED
    for text in ticket.reading.body.excerpts[:_EXCERPTS_READ]:
        about = set(re.findall(r"\w+", text)).intersection(names) if names else set()
        cost = len(text) * sum(not about or name in about for name in names)
        if cost <= room:
            room -= cost
            yield text, about


def _repro(test: Test) -> str | None:
    """The page invites people to run this, so a stranger's issue is never its source."""
    from_ci = (find_repro(sighting.example.text) for sighting in test.sightings if sighting.example.job)
    from_issues = (
        command
        for ticket in reversed(test.tickets)
        if ticket.trust.granted and (command := ticket.reading.body.repro)
        if not ticket.reading.is_list or test.name in command
    )
    return next(filter(None, (*from_ci, *from_issues)), None)


def _file_in_traceback(test: Test) -> str | None:
    """The file of the test's own frame, from the tests' folder down."""
    for sighting in test.sightings:
        for frame in frames_in(sighting.example.text):
            if "test" in frame.file_name and runs_test(frame.function, without_parameters(test.name)):
                return _CHECKOUT.sub("", frame.file.replace("\\", "/"))
    return None
