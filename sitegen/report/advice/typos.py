"""The real test that an issue's title misses by one slip of the finger."""

from collections import defaultdict
from functools import cached_property
from itertools import zip_longest

from sitegen import runners
from sitegen.grammar import without_parameters
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.identity import Speaker
from sitegen.report.catalogue.naming import Names
from sitegen.runners import Spelling


class Typos:
    def __init__(self, names: Names) -> None:
        self._names = names

    def meant_by(self, test: Test) -> str | None:
        """For a test that CI has never shown."""
        name, group, *_ = test.id
        for other in self._in_ci.get(("group", group), ()):
            if _is_a_slip(name, other.name.name) or _is_a_slip(name, without_parameters(other.name.name)):
                return f"{other.name.name} ({other.suite})" if other.suite else other.name.name
        for other in self._in_ci.get(("name", name), ()):
            if _is_a_slip(group, other.name.group) or _is_a_slip(
                "/".join(test.id.module[-1:]), "/".join(other.name.module[-1:])
            ):
                return f"{name} ({other.suite or other.file})"
        declared = self._names.checkout.declared_in(test.path or "")
        if runners.named(test.spelling.runner).declares(test.id, declared):
            return None
        return min((each for each in declared if _is_a_slip(name, each)), default=None)

    @cached_property
    def _in_ci(self) -> dict[tuple[str, str], list[Spelling]]:
        found = defaultdict(list)
        for spelling, speaker in self._names.identities.tests.values():
            if speaker is not Speaker.ISSUE:
                found["group", spelling.name.group].append(spelling)
                found["name", spelling.name.name].append(spelling)
        return found


def _is_a_slip(written: str, real: str) -> bool:
    """One character more, fewer or other, or two swapped. Another digit is another test, as conv2d and conv3d are."""
    if abs(len(written) - len(real)) > 1 or written == real or not (written and real):
        return False
    start = next(n for n, (one, other) in enumerate(zip_longest(written, real)) if one != other)
    one, other = written[start:], real[start:]
    if one[:1].isdigit() or other[:1].isdigit():
        return False
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return one[1:] in (other, other[1:]) or one == other[1:] or is_swap
