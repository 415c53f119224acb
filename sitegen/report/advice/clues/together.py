"""`together`: a test fails in the same jobs as certain others, outside any incident."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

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
        self._count = len({subject.test.id.function for subject in subjects})

    def lead(self, subject: Subject) -> Lead | None:
        # A streak is one event, so only its first job counts.
        failed = {streak.first for streak in subject.streaks} & {each.job for each in subject.latest_failures}
        if len(failed) < FEW or self._count == 1:
            return None
        beside, apart = self._failures_in(failed), self._failures_in(subject.nearest_passes)
        in_all = self._failures_in(each.job for each in subject.failures[-RUNS_COMPARED:])
        del beside[subject.test.id.function]
        whole, suspects = Rate(len(failed), len(failed) + len(subject.nearest_passes)), []
        for function, count in sorted(beside.items()):
            inside = Rate(count, count + apart[function])
            if 2 * in_all[function] >= len(subject.failures[-RUNS_COMPARED:]):
                suspects.append(Suspect(function, inside, whole.without(inside), among=self._count - 1))
        if not (found := search(suspects)[:_MOST_LISTED]):
            return Lead()
        jobs = [self._failed_in[failure.job] for failure in subject.failures]
        cases = (Counter(job[each.what] for job in jobs if each.what in job) for _, each in found)
        return Lead(found[0][0], _clue(subject, [counts.most_common(1)[0][0] for counts in cases]))

    def _failures_in(self, jobs: Iterable[Job]) -> Counter[TestId]:
        return Counter(chain.from_iterable(self._failed_in.get(job, ()) for job in jobs))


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
