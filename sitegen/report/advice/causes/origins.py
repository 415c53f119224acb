"""Evidence from where errors come from: one test, or one line of the product."""

from collections.abc import Hashable, Iterator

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
        if not main.is_worded_like(other):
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
    """One line of the product raises them all. It may only pass on what others say, so the words must agree."""

    def keys(self, group: Group) -> Iterator[Hashable]:
        if frame := _only_line(group):
            yield _place(frame)

    def reason(self, main: Group, other: Group) -> str:
        frame = _only_line(main)
        if not frame or not main.is_worded_like(other):
            return ""
        place = quoted(f"{frame.file.rpartition('/')[2]}:{frame.line}")
        return f"They are worded alike, and arise at the same line of the project: {place}."


def _only_line(group: Group) -> OwnFrame | None:
    """Return the line of the product at which all of its failures arose, if there is one."""
    frames = [form.arises_at for error in group.trusted for form in error.forms]
    places = {frame and _place(frame) for frame in frames}
    return frames[-1] if len(places) == 1 else None


def _place(frame: OwnFrame) -> Hashable:
    """Folders differ between machines, and a line's number moves while its text stays."""
    return frame.file.rpartition("/")[2], frame.function, frame.source or frame.line
