"""The marks in the source, in groups that share an issue or a reason, and in the order worth looking at."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from statistics import mode
from typing import Literal, NamedTuple, get_args

from sitegen.model import Mark
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.marks import Marked
from sitegen.report.catalogue.tests import Skip
from sitegen.text import digest

Effect = Literal["focus", "disabled", "retry", "expected-failure", "conditional"]

HEADINGS: dict[Effect, str] = {
    "focus": "Focused, so other tests do not run",
    "disabled": "Disabled",
    "retry": "Retried, so known to be flaky",
    "expected-failure": "Expected to fail",
    "conditional": "Skipped where they cannot run",
}

_UNDATED = datetime.max.replace(tzinfo=UTC)


class MarkGroup(NamedTuple):
    effect: Effect
    id: str
    marks: list[Marked]  # the oldest first

    @property
    def first(self) -> Skip:
        return self.marks[0].skip

    @property
    def reason(self) -> str:
        """Return the usual reason or, where there is none, the condition that the marks share."""
        reasons = [each.mark.reason for each in self.marks if each.mark.reason]
        return mode(reasons) if reasons else _shared_condition(self.marks[0].mark)

    @property
    def tests(self) -> list[Test]:
        return list(dict.fromkeys(test for each in self.marks for test in each.tests))


def effect_of(mark: Mark) -> Effect:
    return "disabled" if mark.kind == "skip" or mark.disables else mark.kind


def group_marks(marks: Iterable[Marked]) -> list[MarkGroup]:
    grouped: dict[tuple[Effect, str], list[Marked]] = defaultdict(list)
    for marked in sorted(marks, key=lambda each: each.skip.since or _UNDATED):
        mark = marked.mark
        shared = marked.skip.issue_name or mark.reason.lower().rstrip(".") or _shared_condition(mark)
        grouped[effect_of(mark), shared].append(marked)
    groups = [
        MarkGroup(effect, f"marks-{digest(effect, shared, length=8)}", own)
        for (effect, shared), own in grouped.items()
    ]
    return sorted(groups, key=_rank)


def _shared_condition(mark: Mark) -> str:
    return mark.condition if effect_of(mark) == "conditional" else ""


def _rank(group: MarkGroup) -> tuple[int, bool, int, datetime]:
    """Put first what one step would bring the most tests back from."""
    effect = get_args(Effect).index(group.effect)
    return effect, not group.first.has_closed_issue, -len(group.tests), group.first.since or _UNDATED
