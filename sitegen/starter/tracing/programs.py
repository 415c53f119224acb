"""The command lines of test runners: whether one runs tests, and which of its arguments say which tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sitegen.runners.commands import Program
from sitegen.starter.tracing.shell import may_take_value, unquoted, without_foreign


class Syntax(NamedTuple):
    """Options are listed with spaces between them. One that ends in `=` takes a value."""

    runner: Program
    verb: str = ""  # a pattern for the word without which it runs no tests
    of_suite: str = ""  # options that would get in the way of one test: filters, shards, coverage
    options: str = ""  # the other options that take a value, or at least those whose value can be a path
    has_goals: bool = False  # its plain arguments are no paths, so `options` must be complete
    idle: str = ""  # a pattern for arguments with which it runs no tests


_GO = Syntax(
    "go",
    "test",
    "-run= -skip= -count= -bench= -coverprofile= -coverpkg= -covermode= -cover",
    "-tags= -timeout= -p= -parallel= -cpu= -ldflags= -gcflags= -mod= -vet= -exec= -shuffle= -o=",
    has_goals=True,
    idle=r"-c|-list\b.*|-fuzz\b.*",
)
_CARGO_TARGETS = (
    "-p= --package= --manifest-path= --lib --bins --bin= --tests --test= --all-targets --examples"
)
_CARGO_OPTIONS = (
    "--features= -F= --target= --target-dir= --profile= --config= -j= --jobs= --color= -Z= --exclude="
)
_CARGO = Syntax(
    "cargo", "test|t", f"{_CARGO_TARGETS} --benches --doc", _CARGO_OPTIONS, has_goals=True, idle="--no-run"
)
_NEXTEST = Syntax(
    "nextest",
    "run",
    f"{_CARGO_TARGETS} -E= --filterset= --filter-expr= --partition=",
    f"{_CARGO_OPTIONS} -P= --cargo-profile= --retries= --test-threads= --run-ignored= --status-level=",
    has_goals=True,
    idle="--no-run",
)
_MAVEN = Syntax(
    "maven",
    "test|verify|package|install|integration-test|surefire:test",
    "-pl= --projects= -am --also-make -Dtest=",
    "-P= --activate-profiles= -f= --file= -s= --settings= -t= --toolchains= -T= --threads= -D= --define=",
    has_goals=True,
    idle=r"-D ?(?:skipTests|maven\.test\.skip)(?:=true)?",
)
_GRADLE = Syntax(
    "gradle",
    r"(?:.*:)?(?:check|build|test\w*(?<!Classes)|\w+Tests?)",
    "--tests= -x= --exclude-task=",
    "-p= --project-dir= -I= --init-script= -P= -D= --console= --max-workers= --warning-mode=",
    has_goals=True,
    idle=r"(?:-x|--exclude-task) test",
)
_PYTEST = Syntax(
    "pytest",
    of_suite="-k= -m= --pyargs --splits= --group= --cov= --cov-report= --cov-config= --cov-fail-under= "
    "--cov-branch --cov-append",
    options="-c= -p= -o= --rootdir= --ignore= --ignore-glob= --deselect= --basetemp= --confcutdir=",
    idle="--co|--collect-only",
)
SYNTAXES = {
    "pytest": _PYTEST,
    "py.test": _PYTEST,
    "unittest": Syntax("unittest", of_suite="-k= -s= -t= -p= --start-directory= --pattern=", has_goals=True),
    "jest": Syntax(
        "jest",
        of_suite="-t= --testNamePattern= --testPathPattern= --testPathPatterns= --shard= --coverage --onlyChanged",
        options="-c= --config= --rootDir= --roots= --projects= --setupFiles= --setupFilesAfterEnv=",
    ),
    "vitest": Syntax(
        "vitest",
        of_suite="-t= --testNamePattern= --shard= --coverage --coverage.enabled --changed",
        options="-c= --config= -r= --root= --dir= --project= --exclude=",
        idle="bench|list|--merge-reports.*",
    ),
    "playwright": Syntax(
        "playwright", "test", "-g= --grep= --grep-invert= --shard= --project=", "-c= --config= --output="
    ),
    "mocha": Syntax(
        "mocha",
        of_suite="-g= --grep= -f= --fgrep= -i --invert --spec=",
        options="-r= --require= --config= --file= --import= --loader= --ignore= --exclude= -R= --reporter=",
    ),
    "node": Syntax(
        "node",
        "--test",
        "--test --test-name-pattern= --test-skip-pattern= --test-shard= --experimental-test-coverage",
        "-r= --require= --import= --loader= --experimental-loader= --env-file= --test-reporter=",
    ),
    "ctest": Syntax("ctest", of_suite="-R= -E= -L= -LE= --tests-regex=", options="--test-dir="),
    **dict.fromkeys(("go", "gotip", "richgo"), _GO),
    **dict.fromkeys(("cargo", "cross"), _CARGO),
    **dict.fromkeys(("mvn", "mvnw"), _MAVEN),
    **dict.fromkeys(("gradle", "gradlew"), _GRADLE),
}
SYNTAXES |= {"_mocha": SYNTAXES["mocha"], "tsx": SYNTAXES["node"]}


class Invocation(NamedTuple):
    runner: Program
    words: list[str]  # the program, and what holds for any test
    suite: list[str]  # what selects the whole suite
    names_tests: bool  # so one more name would add to them


def invocation(name: str, words: Sequence[str], is_path: Callable[[str], bool]) -> Invocation | None:
    """Return the command in two parts, or None if it runs no tests. `name` is its program's plain name."""
    program, *arguments = words
    syntax = _NEXTEST if name == "cargo" and "nextest" in arguments else SYNTAXES[name]
    groups = list(_grouped(arguments, syntax, is_path))
    texts = [" ".join(map(unquoted, group)) for group in groups]
    if any(re.fullmatch(f"--version|--help|{syntax.idle}", text) for text in filter(None, texts)):
        return None
    verbs = [position for position, text in enumerate(texts) if text and re.fullmatch(syntax.verb, text)]
    if syntax.verb and not verbs:
        return None

    start = [program]
    if syntax.runner == "vitest":  # which would go on to watch the files
        start, groups = [program, "run"], [group for group in groups if group not in (["run"], ["--run"])]
    elif syntax.runner in ("go", "cargo", "nextest", "playwright"):  # the verb is a subcommand
        start += (word for group in groups[: verbs[0] + 1] for word in without_foreign(group))
        groups = groups[verbs[0] + 1 :]
    of_suite = syntax.of_suite.replace("=", "").split()
    if not any(text.startswith(("--features", "-F")) for text in texts):  # those may be another crate's
        of_suite += ["--workspace", "--all", "--exclude"] if syntax in (_CARGO, _NEXTEST) else []

    suite, names_tests = [], False
    for group in filter(None, map(without_foreign, groups)):
        is_plain = not group[0].lstrip("'\"").startswith("-")
        names_tests |= is_plain
        if is_plain or group[0] == "--" or group[0].partition("=")[0] in of_suite:
            suite += group
        else:
            start += group
    return Invocation(syntax.runner, start, suite, names_tests)


def _grouped(arguments: list[str], syntax: Syntax, is_path: Callable[[str], bool]) -> Iterator[list[str]]:
    """Yield each plain argument, each option with its value, and all that follows `--`."""
    listed = f"{syntax.of_suite} {syntax.options}".split()
    while arguments:
        word, *arguments = arguments
        if word in ("--", "-args"):
            yield [word, *arguments]
            return
        if not (arguments and may_take_value(word)) or arguments[0].startswith("-") or word in listed:
            has_value = False
        else:
            has_value = f"{word}=" in listed or not (syntax.has_goals or is_path(unquoted(arguments[0])))
        yield [word, arguments.pop(0)] if has_value else [word]
