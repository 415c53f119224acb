"""Why a test may be flaky, from CI's history alone. A wrong clue costs an afternoon, so most tests get none.

Each kind of clue asks whether some fact about a run goes with failure. `search` tries one test's suspects, and this
module corrects for the number of searches.
"""

from collections import defaultdict

from sitegen.report.advice.clues.clue import Clue, Lead
from sitegen.report.advice.clues.job import job_lead
from sitegen.report.advice.clues.onset import Commits, onset_lead
from sitegen.report.advice.clues.order import Orders
from sitegen.report.advice.clues.runs import Run
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.clues.timing import timing_lead
from sitegen.report.advice.clues.together import Companions
from sitegen.report.advice.significance import discovery_threshold
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import Evidence
from sitegen.report.evidence.thresholds import FALSE_CLUES

__all__ = ["Clue", "find_clues"]


def find_clues(
    catalogue: Catalogue, evidence: Evidence, subjects: list[Subject], runs: dict[Test, list[Run]]
) -> dict[Test, list[Clue]]:
    """Return each test's clues, with those that point most directly at a cause first."""
    commits, orders = Commits(evidence.trunk, catalogue.repository), Orders(catalogue)
    companions = Companions(subjects)
    leads: list[tuple[Test, Lead]] = []
    for subject in subjects:
        timing = timing_lead(subject, runs[subject.test])
        order = orders.lead(subject, runs[subject.test], is_slow=bool(timing and timing.clue))
        tried = order, onset_lead(subject, commits), job_lead(subject), timing, companions.lead(subject)
        leads += ((subject.test, lead) for lead in tried if lead)
    threshold = discovery_threshold([lead.p_value for _, lead in leads], FALSE_CLUES)
    clues = defaultdict(list)
    for test, (p_value, clue) in leads:
        if clue and p_value <= threshold:
            clues[test].append(clue)
    return dict(clues)
