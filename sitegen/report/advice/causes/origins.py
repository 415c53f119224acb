"""Evidence from where errors come from: one test, or one line of the product."""

from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.clues.clue import quoted
from sitegen.report.catalogue import Test
from sitegen.report.evidence.faults import FORMS_COMPARED


class SameTest(Tie):
    """They are one fault in each test that has the smaller, as when a value has escaped masking."""

    def keys(self, group: Group) -> list[Test]:
        return group.tests

    def reason(self, main: Group, other: Group) -> str:
        faults = {(error.test, error.fault) for error in main.trusted}
        if main.is_of_another_time(other) or any(
            (each.test, each.fault) not in faults for each in other.trusted
        ):
            return ""
        return "Some of these errors come from the same statement of a test, and differ only in their words."


class SameLine(Tie):
    """One check in the product fails for several tests. Where an error has words of its own, those tell more."""

    def keys(self, group: Group) -> list[tuple[str, int, str]]:
        """Return the line, as far as it has moved, if all of the failures arose there."""
        frames = [form.arises_at for error in group.trusted for form in error.forms[-FORMS_COMPARED:]]
        if not group.signature.is_generic or len({frame and frame.place for frame in frames}) > 1:
            return []
        return [(frame.file.rpartition("/")[2], frame.line, frame.source) for frame in frames if frame]

    def reason(self, main: Group, other: Group) -> str:
        if not main.is_worded_like(other) or main.is_of_another_time(other):
            return ""
        file, line, _ = max(set(self.keys(main)) & set(self.keys(other)))
        return (
            f"They are worded alike, and arise at the same line of the project: {quoted(f'{file}:{line}')}."
        )
