"""The tests that CI knows, each placed in the repository."""

from collections import defaultdict
from collections.abc import Mapping

from sitegen import runners
from sitegen.runners import Checkout, Spelling, TestKey
from sitegen.runners.checkout import from_top, plain_path


def spell_reported(keys: Mapping[int, TestKey], checkout: Checkout) -> dict[int, Spelling]:
    """By result id."""
    alike: dict[tuple[str, str], list[TestKey]] = defaultdict(list)
    for key in keys.values():
        if key.root and not key.in_log:
            alike[key.suite, key.name].append(key)
    return {
        result_id: runners.spelling_of(_completed(key, alike.get((key.suite, key.name), [])), checkout)
        for result_id, key in keys.items()
    }


def _completed(key: TestKey, alike: list[TestKey]) -> TestKey:
    """A key that lacks something has it from the keys that say the same and more, if those agree.

    Format 1 kept no runner or root, and Jest shows a file only in a failure's stack.
    """
    if key.in_log or (key.root and (key.file or len(alike) == 1)):
        return key
    if key.root:
        fuller = {other for other in alike if other._replace(file="") == key and other.file}
    else:
        same_file = (other for other in alike if not (key.file and other.file) or other.file == key.file)
        fuller = {_completed(other, alike)._replace(project="") for other in same_file}
    # Two machines may keep one file in different places.
    files = {other._replace(file=from_top(plain_path(other.file), "") or other.file) for other in fuller}
    return min(fuller) if len(files) == 1 else key
