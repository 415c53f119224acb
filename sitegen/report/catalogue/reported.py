"""The tests that CI knows, each placed in the repository."""

from collections import defaultdict
from collections.abc import Mapping

from sitegen import runners
from sitegen.runners import Checkout, Spelling, TestKey


def spell_reported(keys: Mapping[int, TestKey], checkout: Checkout) -> dict[int, Spelling]:
    """By result id. A key that lacks something has it from the keys that say the same and more, if those agree.

    Format 1 kept no runner or root, and some reports show a file only in a failure's stack.
    """
    by_runner: dict[str, list[TestKey]] = defaultdict(list)
    alike: dict[tuple[str, str], list[TestKey]] = defaultdict(list)
    for key in keys.values():
        if key.root and not key.in_log:
            by_runner[key.runner].append(key)
            alike[key.suite, key.name].append(key)
    files: dict[TestKey, str] = {}
    for runner, own in by_runner.items():
        files |= runners.named(runner).files_by_siblings(own, checkout)

    def spelling_of(key: TestKey) -> Spelling:
        if key in files:
            return runners.spelling_of(key._replace(file=files[key]), checkout)
        fuller = [
            spelling_of(other) for other in _fuller(key, alike.get((key.suite, key.name), []), checkout)
        ]
        is_agreed = len({each.name for each in fuller}) == 1
        return min(fuller) if is_agreed else runners.spelling_of(key, checkout)

    return {result_id: spelling_of(key) for result_id, key in keys.items()}


def _fuller(key: TestKey, alike: list[TestKey], checkout: Checkout) -> list[TestKey]:
    if key.in_log or (key.root and (key.file or len(alike) == 1)):
        return []
    if not key.root:
        return [other for other in alike if not (key.file and other.file) or other.file == key.file]
    if len(runners.possible_files(key, checkout)) > 1:  # it may be a namesake that has never failed
        return []
    return [other for other in alike if other.file and other._replace(file="") == key]
