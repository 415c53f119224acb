"""Evidence from where errors come from: one test, or one line of the product."""

from collections.abc import Hashable

from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.clues.clue import quoted
from sitegen.report.catalogue import Test
from sitegen.signatures import Signature
from sitegen.signatures.roots import OwnFrame

_FORMS_COMPARED = 5  # the latest of an error


class SameTest(Tie):
    """One statement of a test fails with nearly the same words, as when a value has escaped masking."""

    def keys(self, group: Group) -> list[Test]:
        return group.tests

    def reason(self, main: Group, other: Group) -> str:
        if not main.is_worded_like(other) or main.is_of_another_time(other):
            return ""
        for variant in other.trusted:
            usual = [
                form
                for error in main.trusted
                if error.test is variant.test
                for form in error.forms[-_FORMS_COMPARED:]
            ]
            if not any(
                _have_one_stack(form, each) for form in usual for each in variant.forms[-_FORMS_COMPARED:]
            ):
                return ""
        return "Some of these errors come from the same test, and differ only in a few words."


def _have_one_stack(one: Signature, other: Signature) -> bool:
    """A test may call one helper from many lines. A report without stacks cannot tell."""
    stacks = [[_place(frame) for group in each.trace.groups for frame in group.own] for each in (one, other)]
    return not all(stacks) or stacks[0] == stacks[1]


class SameLine(Tie):
    """One check in the product fails for several tests. Where an error has words of its own, those tell more."""

    def keys(self, group: Group) -> list[tuple[str, int, str]]:
        """Return the line, as far as it has moved, if all of the failures arose there."""
        frames = [form.arises_at for error in group.trusted for form in error.forms[-_FORMS_COMPARED:]]
        if not group.signature.is_generic or len({frame and _place(frame) for frame in frames}) > 1:
            return []
        return [(frame.file.rpartition("/")[2], frame.line, frame.source) for frame in frames if frame]

    def reason(self, main: Group, other: Group) -> str:
        if not main.is_worded_like(other) or main.is_of_another_time(other):
            return ""
        file, line, _ = max(set(self.keys(main)) & set(self.keys(other)))
        return (
            f"They are worded alike, and arise at the same line of the project: {quoted(f'{file}:{line}')}."
        )


def _place(frame: OwnFrame) -> Hashable:
    """Folders differ between machines, and a line's number moves while its text stays."""
    return frame.file.rpartition("/")[2], frame.function, frame.source or frame.line
