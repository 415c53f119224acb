"""Evidence from where errors come from: one test, or one line of the product."""

from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.clues.clue import quoted
from sitegen.report.catalogue import Test
from sitegen.report.evidence import SeenError

_FORMS_COMPARED = 5  # the latest of an error


class SameTest(Tie):
    """One statement of a test fails in other words, as when a value has escaped masking."""

    def keys(self, group: Group) -> list[Test]:
        return group.tests

    def reason(self, main: Group, other: Group) -> str:
        if main.is_of_another_time(other):
            return ""
        is_worded_alike = main.is_worded_like(other)
        for variant in other.trusted:
            usual = (error for error in main.trusted if error.test is variant.test)
            if not any(
                error.fault == variant.fault or (is_worded_alike and _have_one_stack(error, variant))
                for error in usual
            ):
                return ""
        return "Some of these errors come from the same statement of a test, and differ only in their words."


def _have_one_stack(one: SeenError, other: SeenError) -> bool:
    """A test may call one helper from many lines. A report without stacks cannot tell."""
    own, others = ([form.trace.stack for form in each.forms[-_FORMS_COMPARED:]] for each in (one, other))
    return not (all(own) and all(others)) or any(stack in others for stack in own)


class SameLine(Tie):
    """One check in the product fails for several tests. Where an error has words of its own, those tell more."""

    def keys(self, group: Group) -> list[tuple[str, int, str]]:
        """Return the line, as far as it has moved, if all of the failures arose there."""
        frames = [form.arises_at for error in group.trusted for form in error.forms[-_FORMS_COMPARED:]]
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
