"""What a runner's module tells the rest of sitegen. The defaults here suit a runner that nobody knows."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from sitegen.core.tests import SUITE_SETUP, Parts, Place, Selector, TestId
from sitegen.runners.checkout import Checkout
from sitegen.runners.commands import Command, Program, ProjectCommand, Selection, nearest_command
from sitegen.runners.names import (
    OF_A_HELPER,
    UNKNOWN,
    SourceTest,
    Spelling,
    TestKey,
    file_parts,
    is_file,
    split_suite,
    without_parameters,
    words,
)

COVERAGE_GATE = (
    r"(?:FAIL Required test coverage of|Coverage failure: |Jest: .{0,200}coverage threshold"
    r"|Coverage for \w+ \([\d.]+%\) does not meet|% \w+ coverage does not meet threshold).*"
)

_REGEX_MARKS = re.compile(r"[\\^$.|?*+()\[\]{}]")


class SuiteHeader(NamedTuple):
    """One <testsuite> of a JUnit report."""

    report: Mapping[str, str]  # the attributes of the root element
    attributes: Mapping[str, str]
    names: tuple[str, ...]  # of the suites around it, and its own
    first: TestKey  # its first case
    cases: Collection[tuple[str, str, str]] = ()  # the class, name and file of each
    failures: Collection[str] = ()
    file: str = ""  # its own, or that of a suite around it
    root_suite: Mapping[str, str] = {}  # the attributes of the last suite so far that `opens_a_run`

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""


class Repeats(Enum):
    """What it means when one name occurs twice in a suite."""

    SAMPLES = auto()  # each case is a run of its own, asked for on purpose
    HIDDEN_RETRIES = auto()  # pytest writes a retried attempt as a bare case, which looks like a pass
    ROWS = auto()  # rows of a table, or tests that were given one name. Never retries
    ROWS_OR_RETRIES = auto()  # a retry stops at the first pass, so a second pass shows rows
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
    """The lines around one line of a log, with their indentation and without timestamps. This base class has none."""

    @property
    def indent(self) -> int:
        return 0

    def above(self, word: str = "") -> Iterator[str]:
        """Yield the lines above that hold the word, the nearest first."""
        return iter(())

    def below(self, word: str = "") -> Iterator[str]:
        return iter(())

    def at_above(self, line: str) -> "Surroundings | None":
        """Return the surroundings of the nearest line above that reads like this one."""
        return None

    def at_below(self, line: str) -> "Surroundings | None":
        return None


class Runner:
    id = ""
    language = ""  # runners of different languages never share a test
    sources: re.Pattern[str] | None = None  # the files that `declared_in` reads
    manifests: tuple[str, ...] = ()  # one of these lies in the folder that it runs in
    names_files_from_root = True
    may_omit_files = False  # though only files tell apart tests of the same name
    retries_whole_classes = False  # so a test that has passed on a retry may run again
    log_words: tuple[str, ...] = ()  # a line can name a failing test only if it holds one of these
    has_full_class_names = False  # so the <testsuite> around a case tells nothing more
    has_import_paths = False  # its modules are dotted names, and a function is never a method
    splits_names_freely = False  # its logs and reports differ on where a suite ends and a name begins
    has_plugin = False  # sitegen's own, which skips its disabled tests and proves their fixes
    programs: tuple[Program, ...] = ()  # what the config's `commands` call it
    usual_command = ""  # for a project whose config has none
    # What gets a process, or globals, of its own.
    isolates: Literal["nothing", "modules", "tests"] = "nothing"
    stopped_early = ""  # a pattern for what its log says when it leaves tests undone after a failure

    # Reports and logs

    def wrote(self, suite: SuiteHeader) -> bool:
        return False

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Return what the suite adds to its cases' keys. Its suite replaces theirs, and its file fills in for none."""
        return TestKey("", "", suite.file if is_file(suite.file) else "", self.id)

    def repeats(self, name: str) -> Repeats | None:
        """Return what a repeated name means, or None if only the report can tell."""
        return None

    def file_in_stack(self, failures: Iterable[str]) -> str:
        """Return the test's file from its stack traces, for a case whose report omits it."""
        return ""

    def parents(self, name: str) -> list[str]:
        """Return the tests that fail whenever this one does."""
        return []

    def has_own_error(self, failure: str) -> bool:
        """Return whether a parent whose subtest failed also has an error of its own."""
        return True

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        """Return the failing test that a stripped line of a log names, if any."""
        return None

    def _logged(self, suite: str, name: str, file: str = "", within: str = "", project: str = "") -> TestKey:
        return TestKey(suite, name, file, self.id, within, project, in_log=True)

    def is_outside_tests(self, failed: Spelling) -> bool:
        """Return whether the case is a failure outside any test. Runners name it after its file or class, or a word."""
        name = failed.id.name
        return name == SUITE_SETUP or (is_file(name) and failed.file.endswith(name))

    def unread_file(self, test: Spelling) -> Parts:
        """Return the file that the case stands for, if that failed to load or was skipped whole."""
        return test.id.place.module if self.is_outside_tests(test) else ()

    # Names and files

    def claims(self, key: TestKey) -> bool:
        """Return whether a test that came without its runner, as from an issue, looks like one of this runner's."""
        return False

    def read(self, key: TestKey) -> Spelling:
        """Return the test's name, suite and file, as they are from the runner's own folder."""
        group, module = split_suite(key.suite)
        file = key.file or (key.suite if is_file(key.suite) else "")
        if key.within:
            group = f"{key.within} {group}".strip()
        test = TestId(key.name, group, Place(module or file_parts(file)))
        return Spelling(test, key.within or key.suite, file)

    def wider_names(self, name: str) -> tuple[str, ...]:
        """Return the name of the function that it is a case of, and then those of the subtests around it."""
        function = without_parameters(name)
        return () if function == name else (function,)

    def renamed(self, test: TestId, name: str) -> TestId:
        return TestId(name, test.suite, test.place, test.language, self.wider_names(name))

    def selector(self, test: TestId, *, is_exact: bool = False) -> Selector:
        """Return what picks the test out.

        `is_exact` says that a report wrote it: a log or a person may omit the suite.
        """
        is_suite_said = test.suite or is_exact or self.has_import_paths
        suite = test.suite if is_suite_said else None
        return Selector(test.name, suite, test.place, test.language, is_exact)

    def short_titles(self, test: Spelling, test_root: str, *, needs_folder: bool) -> Iterator[str]:
        """Yield the ways to name it that disabled-tests.json can hold, the most usual first."""
        if test.suite:
            yield f"{test.id.name} ({test.suite})"

    def key_in_list(self, test: Spelling, *, from_top: bool) -> str | None:
        """Return the key of disabled-tests.json that means this test and no other of the same name."""
        return None

    def label(self, test: Spelling) -> str:
        """Return the test's name for a sentence: as the runner takes it, where that is one word."""
        place = test.path if test.path and not test.id.suite else test.suite or test.file
        return f"{test.id.name} ({place})" if place else test.id.name

    def file_and_suite(self, test: Spelling) -> tuple[str, str]:
        """Return what its address needs of the two. The file is from the runner's own folder."""
        return (test.file_from_root if test.file else ""), test.suite

    def key_label(self, key: TestKey) -> str:
        """Return a name that people can paste into the runner or an issue."""
        return f"{key.name} ({key.suite})" if key.suite else key.name

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return ()

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return test.name in declared

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        """Return the keys that a report may have for a test of the source, the likeliest first."""
        *suites, name = test.titles
        if not test.path.endswith(".rb"):
            return [TestKey(".".join(suites), name)]
        if name.startswith("test_"):  # Minitest
            return [TestKey("::".join(suites), name, test.path)]
        # RSpec puts no space between a class and its method.
        description = re.sub(r"^([A-Z][\w:]*) (?=[#.]|::)", r"\1", " ".join(test.titles))
        return [TestKey(test.path.removesuffix(".rb").replace("/", "."), description, test.path)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        """Return the files of the checkout that may hold the test."""
        return checkout.matching(test.file, test.root) if test.file else []

    def files_by_siblings(self, keys: Iterable[TestKey], checkout: Checkout) -> dict[TestKey, str]:
        """Return files for the keys that lack one, where the other tests of their suites tell."""
        return {}

    def is_named_by_file(self, test: Spelling) -> bool:
        """Return whether the test's module is its file, so that the file tells it from tests of the same name."""
        module = test.id.place.module
        return bool(test.file and module) and file_parts(test.file)[-len(module) :] == module

    def guess_file(self, test: Spelling, checkout: Checkout) -> str:
        """Return a likely path from the top. It need not exist, since it serves only to find code owners."""
        return posixpath.join(test.root, "_") if test.root else ""

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        """Return the folder to run the test from."""
        if test.file and path.endswith(f"/{test.file}"):
            return path.removesuffix(f"/{test.file}")
        return checkout.nearest(path, *self.manifests) or ""

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        """Return the test's file from the top, where only the text of a failure tells."""
        return ""

    def titles(self, test: Spelling, checkout: Checkout) -> list[str]:
        """Return the names of the suites around the test, the outermost first, and then its own."""
        return [*words(test.id.suite), *words(test.id.name)]

    def outer_names(self, test: Spelling) -> str:
        """Return the start of the name that only repeats the suites around the test. People leave that out."""
        return ""

    # Commands

    def command(
        self, test: Spelling, checkout: Checkout, commands: Sequence[ProjectCommand] = ()
    ) -> Command | None:
        """Return a command that runs the test alone, from the top. `commands` are the config's."""
        own = self.project_command(test, checkout, commands)
        selection = own and self.select(test, checkout, own)
        return own.for_tests(selection) if own and selection else None

    def in_order(
        self, first: Sequence[Spelling], test: Spelling, commands: Sequence[ProjectCommand] = ()
    ) -> str | None:
        """Return a command that runs the test after these others in one process."""
        own = self.project_command(test, Checkout(), commands)
        selection = own and self.select_in_order(first, test, own)
        return own.for_tests(selection).text if own and selection else None

    def project_command(
        self, test: Spelling, checkout: Checkout, commands: Sequence[ProjectCommand]
    ) -> ProjectCommand | None:
        """Return the command that the project runs this test with: the config's, or else the runner's usual one."""
        if own := nearest_command((each for each in commands if each.runner in self.programs), test):
            return own
        usual = self.usual_for(test, checkout)
        return ProjectCommand(usual, folder=test.root) if usual else None

    def usual_for(self, test: Spelling, checkout: Checkout) -> str:
        return self.usual_command

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        """Return the arguments that make `own` run the test alone."""
        return None

    def select_in_order(
        self, first: Sequence[Spelling], test: Spelling, own: ProjectCommand
    ) -> Selection | None:
        """Return the arguments that make `own` run the test after these others. Few runners can choose the order."""
        return None

    def uncached(self, command: str) -> str:
        """Return the command in a form that runs its tests even if they passed last time."""
        return command


def literally(text: str) -> str:
    """Return a pattern for this very text, in the syntax that JavaScript, Go and CMake share.

    A part of a title that only a run can tell matches anything.
    """
    parts = (UNKNOWN.split(each) for each in OF_A_HELPER.split(text))
    return "(.* )?".join(".*".join(_REGEX_MARKS.sub(r"\\\g<0>", each) for each in part) for part in parts)


def first_match(pattern: re.Pattern[str], lines: Iterable[str]) -> re.Match[str] | None:
    return next(filter(None, map(pattern.fullmatch, lines)), None)
