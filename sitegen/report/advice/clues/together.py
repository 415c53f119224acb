"""`together`: a test fails in the same jobs as certain others, outside any incident."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sitegen.core.tests import TestId
from sitegen.model import Job
from sitegen.report.advice.clues.clue import MOST_NAMED, Clue, Lead, Suspect, name_of, of_runs, quoted, search
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.significance import Rate
from sitegen.report.evidence.thresholds import FEW, RUNS_COMPARED
from sitegen.text import some_of

_MOST_LISTED = 20


class Companions:
    """The suspects are functions, since the cases of one fail together as a matter of course."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._failed_in: dict[Job, dict[TestId, Subject]] = defaultdict(dict)
        for subject in subjects:
            for failure in subject.failures:
                self._failed_in[failure.job].setdefault(subject.test.id.function, subject)
        self._functions = sorted({subject.test.id.function for subject in subjects})
        bit_of = {function: 1 << number for number, function in enumerate(self._functions)}
        self._bits = {job: sum(map(bit_of.__getitem__, failed)) for job, failed in self._failed_in.items()}

    def lead(self, subject: Subject) -> Lead | None:
        # A streak is one event, so only its first job counts.
        failed = {streak.first for streak in subject.streaks} & {each.job for each in subject.latest_failures}
        if len(failed) < FEW or len(self._functions) == 1:
            return None
        whole = Rate(len(failed), len(failed) + len(subject.nearest_passes))

        def suspect(function: TestId, beside: int, apart: int) -> Suspect[TestId]:
            inside = Rate(beside, beside + apart)
            return Suspect(function, inside, whole.without(inside), among=len(self._functions) - 1)

        # With fewer jobs in common, not even a test that never fails apart from this one is beyond chance.
        own = subject.test.id.function
        least = next((n for n in range(FEW, len(failed) + 1) if search([suspect(own, n, 0)])), None)
        latest = [each.job for each in subject.failures[-RUNS_COMPARED:]]
        suspects = [
            suspect(function, self._count(function, failed), self._count(function, subject.nearest_passes))
            for function in (self._failing_in(failed, least) if least else ())
            if function != own and 2 * self._count(function, latest) >= len(latest)
        ]
        if not (found := search(suspects)[:_MOST_LISTED]):
            return Lead()
        jobs = [self._failed_in[failure.job] for failure in subject.failures]
        cases = (Counter(job[each.what] for job in jobs if each.what in job) for _, each in found)
        return Lead(found[0][0], _clue(subject, [counts.most_common(1)[0][0] for counts in cases]))

    def _count(self, function: TestId, jobs: Iterable[Job]) -> int:
        return sum(function in self._failed_in.get(job, ()) for job in jobs)

    def _failing_in(self, jobs: Iterable[Job], least: int) -> Iterator[TestId]:
        """Yield the functions that failed in at least so many of the jobs. All are counted at once, a bit for each."""
        reached = [-1] + [0] * least  # by count: those that have failed that often
        for job in jobs:
            for count in range(least, 0, -1):
                reached[count] |= reached[count - 1] & self._bits[job]
        left = reached[least]
        while left:
            lowest = left & -left
            yield self._functions[lowest.bit_length() - 1]
            left ^= lowest


def _clue(subject: Subject, others: list[Subject]) -> Clue:
    names = [name_of(other.test.spelling) for other in others]
    # The sentence counts every job that ran both, as its reader would.
    (failed, passed), (other_failed, other_passed) = _jobs_of(subject), _jobs_of(others[0])
    in_company, apart = (
        Rate(len(jobs & other_failed), len(jobs & (other_failed | other_passed))) for jobs in (failed, passed)
    )
    message = (
        f"It fails together with {some_of(list(map(quoted, names)))}: "
        f"{'the first of those' if len(names) > 1 else 'that test'} "
        f"failed in {of_runs(in_company)} where this one failed, and in {of_runs(apart)} where this one passed."
    )
    step = (
        "Look for what they share, such as a fixture, a server, a port or a file. One fix may cure them all."
    )
    pages = tuple((other.test.title, other.test.url) for other in others[:MOST_NAMED])
    return Clue("together", message, step, tests=tuple(names), pages=pages)


def _jobs_of(subject: Subject) -> tuple[set[Job], set[Job]]:
    """Return all the jobs in which it failed, and those in which it only passed."""
    failed = {failure.job for failure in subject.evidence.history.failures}
    return failed, {
        job for row in subject.evidence.outcomes.rows for job in row.jobs_passed_after(-1)
    } - failed
