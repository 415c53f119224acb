"""From a report's cases to the keys of tests: which runner wrote each suite, and what tells namesakes apart."""

from collections import defaultdict
from typing import NamedTuple

from sitegen import runners
from sitegen.collect.junit.elements import Suite
from sitegen.model import MAX_NAME_LENGTH, PlainKey
from sitegen.runners import Runner, TestKey
from sitegen.runners.base import SuiteHeader


class NamedSuite(NamedTuple):
    suite: Suite
    runner: Runner
    keys: list[PlainKey]  # one for each case


def name_tests(suites: list[Suite]) -> list[NamedSuite]:
    named = [_named(suite) for suite in suites]
    _split_namesakes([each for each in named if each.runner is runners.GENERIC and each.keys])
    return named


def _named(suite: Suite) -> NamedSuite:
    if not suite.tests:
        return NamedSuite(suite, runners.GENERIC, [])
    failures = [text for detail in suite.details.values() for text in detail.failures]
    header = SuiteHeader(
        suite.report, suite.attributes, suite.names, TestKey(*suite.tests[0]), suite.tests, failures
    )
    runner = runners.writer_of(header)
    template = runner.key_template(header)
    group, file, within = (
        part[:MAX_NAME_LENGTH] for part in (template.suite, template.file, template.within)
    )
    rest = runner.id, within, template.project[:MAX_NAME_LENGTH], False, ""
    if group or file:
        keys = [
            (group or own_group, name, own_file or file, *rest) for own_group, name, own_file in suite.tests
        ]
    else:
        keys = [case + rest for case in suite.tests]
    for position, detail in suite.details.items() if runner.may_omit_files else ():
        if not (key := TestKey(*keys[position])).file:
            keys[position] = key._replace(file=runner.file_in_stack(detail.failures)[:MAX_NAME_LENGTH])
    return NamedSuite(suite, runner, keys)


def _split_namesakes(suites: list[NamedSuite]) -> None:
    """An unknown runner's suite may be a shard or a time, so its name counts only where names collide."""
    if len({each.suite.names for each in suites}) < 2:
        return
    homes: dict[PlainKey, set[tuple[str, ...]]] = defaultdict(set)
    for suite, _, keys in suites:
        for key in keys:
            homes[key].add(suite.names)
    for suite, _, keys in suites:
        for position, key in enumerate(keys):
            # In Python and on the JVM, a class has a full name.
            if len(homes[key]) > 1 and runners.runner_of(TestKey(*key)).language not in ("python", "jvm"):
                keys[position] = TestKey(*key)._replace(within=" › ".join(suite.names)[:MAX_NAME_LENGTH])
