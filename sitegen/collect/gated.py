"""The gate's reports. Within a job they are the truth: the runner's own may show a muted test as skipped or passed."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

from msgspec import structs

from sitegen import runners
from sitegen.core.tests import Parts, one_ends_the_other
from sitegen.model import PlainKey, Results
from sitegen.redaction import redact
from sitegen.runners.names import TOP, TestKey, words

GATE_ARTIFACT = "sitegen-gate-"  # how gate/install.sh starts the name of what the action uploads


class GatedTests:
    """The tests that the gate has reported in each job of one run."""

    def __init__(self) -> None:
        # By title, and then by root and module. The jobs of a matrix share these entries.
        self._jobs: dict[Parts, dict[tuple[str, Parts], set[str]]] = defaultdict(lambda: defaultdict(set))

    def add(self, jobs: Collection[str], results: Results) -> None:
        for key in set(results.order):
            title, module = _title_and_module(key)
            self._jobs[title][results.root, module].update(jobs)

    def taken_from(self, results: Results, jobs: Collection[str]) -> Results:
        """Return another report's results, less the tests that the gate has reported in one of these jobs."""
        if not self._jobs:
            return results

        @cache
        def is_new(key: PlainKey) -> bool:
            suite, name = map(redact, key[:2])  # as the gate writes them
            title, module = _title_and_module(TestKey(*key)._replace(suite=suite, name=name))
            for (root, gated_module), gated_in in self._jobs.get(title, {}).items():
                may_share_root = root == results.root or TOP in (root, results.root)  # TOP is also "unknown"
                is_alike = may_share_root and one_ends_the_other(module, gated_module)
                if is_alike and not gated_in.isdisjoint(jobs):
                    return False
            return True

        kept = [position for position, key in enumerate(results.order) if is_new(key)]
        return structs.replace(
            results,
            passed=Counter({key: times for key, times in results.passed.items() if is_new(key)}),
            skipped=Counter({key: times for key, times in results.skipped.items() if is_new(key)}),
            failed=[failure for failure in results.failed if not failure.test or is_new(failure.test)],
            skip_messages={key: text for key, text in results.skip_messages.items() if is_new(key)},
            order=[results.order[position] for position in kept],
            durations=[results.durations[position] for position in kept],
        )


def _title_and_module(key: PlainKey) -> tuple[Parts, Parts]:
    """Return what all reports agree on. They differ on where a suite ends and a name begins."""
    test = runners.unplaced(TestKey(*key)).id
    return words(test.suite) + words(test.name), test.place.module
