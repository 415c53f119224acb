"""Why a test may be flaky, from CI's history alone. A wrong clue costs an afternoon, so most tests get none.

Each kind allows for all the suspects that it tries for one test. Here, for all the tests that were tried.
"""

from collections import defaultdict
from collections.abc import Mapping

from sitegen.model import Snapshot
from sitegen.report.advice.clues.clue import MAX_P_VALUE, Clue, Lead
from sitegen.report.advice.clues.job import job_lead
from sitegen.report.advice.clues.onset import Commits, onset_lead
from sitegen.report.advice.clues.order import Orders
from sitegen.report.advice.clues.runs import read_runs
from sitegen.report.advice.clues.subjects import find_subjects
from sitegen.report.advice.clues.timing import timing_lead
from sitegen.report.advice.clues.together import together_leads
from sitegen.report.advice.significance import discovery_threshold
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import Evidence

__all__ = ["Clue", "find_clues"]

FALSE_DISCOVERIES = 0.05  # the share of each kind's clues that may be chance


def find_clues(catalogue: Catalogue, evidence: Evidence, snapshot: Snapshot) -> dict[Test, list[Clue]]:
    """For each test, those that point most nearly at a cause come first."""
    subjects = find_subjects(evidence)
    runs = read_runs(subjects, snapshot.cases)
    commits = Commits(evidence.trunk, catalogue.repository)
    own = [each for each in subjects if each.has_enough]
    timing = {each.test: timing_lead(each, runs.get(each.test, [])) for each in own}
    slow = set(_believed(timing))
    orders = Orders(catalogue)
    order = {
        each.test: orders.lead(each, runs.get(each.test, []), is_slow=each.test in slow) for each in subjects
    }
    onset = {each.test: onset_lead(each, commits) for each in own}
    job = {each.test: job_lead(each) for each in own}
    clues = defaultdict(list)
    for leads in (order, onset, job, timing, together_leads(own)):
        for test, clue in _believed(leads).items():
            clues[test].append(clue)
    return dict(clues)


def _believed(leads: Mapping[Test, Lead | None]) -> dict[Test, Clue]:
    """None: the test could not be tried."""
    tried = {test: lead for test, lead in leads.items() if lead}
    threshold = min(
        discovery_threshold([lead.p_value for lead in tried.values()], FALSE_DISCOVERIES), MAX_P_VALUE
    )
    return {test: lead.clue for test, lead in tried.items() if lead.clue and lead.p_value <= threshold}
