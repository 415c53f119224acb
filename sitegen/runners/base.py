"""What a runner's module tells the rest of sitegen. The defaults here suit a runner that nobody knows."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from sitegen.grammar import SUITE_SETUP
from sitegen.runners.checkout import Checkout
from sitegen.runners.endings import Mishap, Run, Sign
from sitegen.runners.names import Spelling, TestKey, TestName, file_parts, is_file, split_suite

_REGEX_MARKS = re.compile(r"[\\^$.|?*+()\[\]{}]")


class SuiteHeader(NamedTuple):
    """One <testsuite> of a JUnit report."""

    report: Mapping[str, str]  # the attributes of the root element
    attributes: Mapping[str, str]
    names: tuple[str, ...]  # of the suites around it, and its own
    first: TestKey  # its first case
    cases: Collection[tuple[str, str, str]] = ()  # the class, name and file of each
    failures: Collection[str] = ()

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""


class Repeats(Enum):
    """What it means when one name occurs twice in a suite."""

    SAMPLES = auto()  # each case is a run of its own, asked for on purpose
    HIDDEN_RETRIES = auto()  # pytest writes a retried attempt as a bare case, which looks like a pass
    ROWS = auto()  # rows of a table, or tests that were given one name. Never retries
    ROWS_OR_RETRIES = auto()  # the report has rows, and may have retries too
    UNKNOWN = auto()


class FailingTest(NamedTuple):
    """A line of a log that names a test that failed."""

    test: TestKey
    place: Literal["below", "above", "around", "here"]  # where its error is, if anywhere, seen from that line
    until: re.Pattern[str] | None = None  # the line that ends its error, where the usual ones do not
    text: str = ""  # its error, where the log holds that in no plain form
    recovered: bool = False  # a retry passed
    is_echo: bool = False  # it is a suite, and failed only because a test in it did


class Surroundings:
    """The lines around one line of a log, with their indentation and without timestamps. These are none."""

    @property
    def indent(self) -> int:
        return 0

    def above(self, word: str = "") -> Iterator[str]:
        """The lines that hold the word, the nearest first."""
        return iter(())

    def below(self, word: str = "") -> Iterator[str]:
        return iter(())

    def at_above(self, line: str) -> "Surroundings | None":
        """Those of the nearest line that reads like this one."""
        return None

    def at_below(self, line: str) -> "Surroundings | None":
        return None


class Command(NamedTuple):
    text: str
    doubt: str = ""  # why it may not run this test and no other


class Runner:
    id = ""
    language = ""  # runners of different languages never share a test
    sources: re.Pattern[str] | None = None  # the files that `declared_in` reads
    manifests: tuple[str, ...] = ()  # one of these lies in the folder that it runs in
    names_files_from_root = True
    may_omit_files = False  # though only files tell its namesakes apart
    log_words: tuple[str, ...] = ()  # a line can name a failing test only if it holds one of these
    has_full_names = False  # its suites are named alike from any folder, and no two share a name
    isolates: Literal["nothing", "modules", "tests"] = (
        "nothing"  # what gets a process, or globals, of its own
    )
    programs = ""  # a pattern for what a command calls it
    bail_flags = r"--bail|--fail-fast|--stop-on-[\w-]+"  # a pattern for those that stop it at a failure
    signs: tuple[tuple[Mishap, str], ...] = ()  # patterns for what it prints, or writes in its report

    # Reports and logs

    def wrote(self, suite: SuiteHeader) -> bool:
        return False

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """What the suite adds to its cases. A suite in it replaces theirs, and a file stands in for none."""
        file = suite.attributes.get("file") or suite.attributes.get("filepath", "")
        return TestKey("", "", file if is_file(file) else "", self.id)

    def repeats(self, name: str) -> Repeats | None:
        """None: only the report can tell."""
        return None

    def file_in_stack(self, failures: Iterable[str]) -> str:
        """For a case whose report omits it."""
        return ""

    def parents(self, name: str) -> list[str]:
        """The tests that fail whenever this one does."""
        return []

    def has_own_error(self, failure: str) -> bool:
        """Of a parent whose subtest failed."""
        return True

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        """`line` is stripped."""
        return None

    def _logged(self, suite: str, name: str, file: str = "", within: str = "", project: str = "") -> TestKey:
        return TestKey(suite, name, file, self.id, within, project, in_log=True)

    # Whole runs

    def exit_code(self, failures: int) -> int:
        """When tests have failed, and nothing else has."""
        return 1

    def is_outside_tests(self, failed: Spelling) -> bool:
        """Runners report such a failure as a case, named after its file or its class, or by a word of their own."""
        name = failed.name.name
        return name == SUITE_SETUP or (is_file(name) and failed.file.endswith(name))

    def retries_are_cases(self, command: str) -> bool:
        """Whether a case that fails and then passes under one name has left the run green."""
        return False

    def mishaps(self, run: Run) -> Iterator[Sign]:
        if flag := re.search(rf"(?<![\w-])(?:{self.bail_flags})(?![\w-]|[= ](?:0|false)\b)", run.command):
            yield Sign(Mishap.STOPPED, flag[0].split()[-1], "Leave that flag out.")
        for mishap, pattern in self.signs:
            if found := re.search(pattern, run.text):
                yield Sign(mishap, found[0].strip())

    # Names and files

    def claims(self, key: TestKey) -> bool:
        """Whether a test that came without its runner, as from an issue, looks like one of its own."""
        return False

    def read(self, key: TestKey) -> Spelling:
        """Its name, suite and file, as they are from the runner's own folder."""
        group, module = split_suite(key.suite)
        file = key.file or (key.suite if is_file(key.suite) else "")
        if key.within:
            group = f"{key.within} {group}".strip()
        return Spelling(TestName(key.name, group, module or file_parts(file)), key.within or key.suite, file)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return ()

    def declares(self, test: TestName, declared: frozenset[str]) -> bool:
        return test.name in declared

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        """The files of the checkout that may hold it."""
        if test.file:
            return checkout.matching(test.file, test.root)
        # Many runners name a class after its file, with the folders as its namespace.
        stem = test.name.group.rpartition(".")[2] or "".join(test.name.module[-1:])
        return [
            path for kind in ("php", "cs", "rb") for path in checkout.ending_in(f"{stem}.{kind}", test.root)
        ]

    def files_by_siblings(self, keys: Iterable[TestKey], checkout: Checkout) -> dict[TestKey, str]:
        """Files for those of its keys that lack one, where the other tests of their suites tell."""
        return {}

    def is_named_by_file(self, test: Spelling) -> bool:
        """Whether its module is its file, so that finding the file tells it from its namesakes."""
        module = test.name.module
        return bool(test.file and module) and file_parts(test.file)[-len(module) :] == module

    def in_known_file(self, test: Spelling) -> Spelling:
        """Without whatever stood in for its file."""
        return test

    def guess_file(self, test: Spelling, checkout: Checkout) -> str:
        """From the top. It need not exist, since it serves only to find code owners."""
        return posixpath.join(test.root, "_") if test.root else ""

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        """The folder to run it from."""
        if test.file and path.endswith(f"/{test.file}"):
            return path.removesuffix(f"/{test.file}")
        return checkout.nearest(path, *self.manifests) or ""

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        """Its file from the top, where only the text of a failure tells."""
        return ""

    def outer_names(self, test: Spelling) -> str:
        """The start of a name that only repeats the suites around the test. People leave that out."""
        return ""

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        """What runs it alone, from the top. Anyone may have chosen the name and the file, so quote them."""
        return None

    def in_order(self, first: Sequence[Spelling], test: Spelling) -> str | None:
        """What runs it in one process after these others. Few runners let a command choose the order."""
        return None

    def repeated(self, command: str, times: int) -> str:
        """`command` is its own, without a change of folder. The result ends red if any of the runs does."""
        return f"(for _ in $(seq {times}); do {command} || exit; done)"


def shell(folder: str, *arguments: str) -> str:
    command = shlex.join(arguments)
    return f"cd {shlex.quote(as_argument(folder))} && {command}" if folder else command


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def path_from_root(test: Spelling) -> str:
    return as_argument(test.path.removeprefix(f"{test.root}/"))


def literally(text: str) -> str:
    """A pattern for this very text, in the syntax that JavaScript, Go and CMake share."""
    return _REGEX_MARKS.sub(r"\\\g<0>", text)


def first_match(pattern: re.Pattern[str], lines: Iterable[str]) -> re.Match[str] | None:
    return next(filter(None, map(pattern.fullmatch, lines)), None)
