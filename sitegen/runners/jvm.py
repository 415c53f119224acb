"""The JVM: Maven's Surefire, and Gradle."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sitegen.core.tests import SUITE_SETUP, WHOLE_SUITE, TestId
from sitegen.runners.base import (
    FailingTest,
    Repeats,
    Runner,
    SuiteHeader,
    Surroundings,
    first_match,
)
from sitegen.runners.checkout import Checkout, is_inside
from sitegen.runners.commands import Command, ProjectCommand, Selection
from sitegen.runners.names import SourceTest, Spelling, TestKey

# A failure of a whole class is reported as a test of one of these names, or of the class's own.
WHOLE_CLASS = ("classMethod", "class", "initializationError", "executionError")

_CLASS = re.compile(r"(?:[a-z_]\w*\.){2,}[A-Z][\w$]*")
_DECLARATION = re.compile(r"\b(?:class|object) +([A-Z]\w*)")
_TEST_METHOD = re.compile(r"\b(?:void|fun) +(\w+)\(")
_METHOD = re.compile(r"(?P<method>[\w$]+)(?:\([^()]*\))?(?P<row>\[.*\])?")
_NAMES_A_METHOD = re.compile(r"[a-z_][\w$]*(?:$|[(\[{])|[^\[].*\(\)$")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts")

_ELAPSED = r"Time elapsed: .* <<< (?:FAILURE|ERROR)!"
_SUREFIRE = (
    re.compile(rf"(?:\[ERROR\] )?(?P<name>\w+(?:\[.*\])?)\((?P<suite>[\w$]+\.[\w.$]+)\) +{_ELAPSED}"),
    re.compile(
        rf"(?:\[ERROR\] )?(?P<suite>[\w.$]+)\.(?P<name>[a-z_]\w*(?:[(\[{{].*?)?|\w+) +(?:-- )?{_ELAPSED}"
    ),
)
_GRADLE = re.compile(r"(?P<suite>\w[^>]*?) > (?P<names>.+) FAILED")
_MAVEN_PROJECT = re.compile(r".* @ (?P<project>\S+) ---")
_GRADLE_PROJECT = re.compile(r"> Task (?::(?P<project>[^:\s]+))*:\w+.*")


class Jvm(Runner):
    """The base of Maven and Gradle. It also reads Ant, sbt and the rest, whose reports look alike."""

    id = language = "jvm"
    has_full_class_names = splits_names_freely = retries_whole_classes = True
    sources: re.Pattern[str] | None = re.compile(r"(?i:test).*\.(?:java|kt|scala|groovy)$")
    manifests: tuple[str, ...] = ("pom.xml", *_GRADLE_FILES)

    def repeats(self, name: str) -> Repeats | None:
        """Return ROWS for a name such as `[1] NL` or `EUR`. It names no method, so rows of several may share it."""
        return None if _NAMES_A_METHOD.match(name) else Repeats.ROWS

    def claims(self, key: TestKey) -> bool:
        return self.id == Jvm.id and not key.file and bool(_CLASS.fullmatch(key.suite))

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Keep the suite's name if it is not the class's. Gradle uses the display name there, as its log does."""
        return TestKey("", "", runner=self.id, within="" if suite.name == suite.first.suite else suite.name)

    def read(self, key: TestKey) -> Spelling:
        name = SUITE_SETUP if key.name in (key.suite, *WHOLE_CLASS) else key.name
        return super().read(key._replace(name=name, within=""))._replace(label=key.within)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        methods = Counter(_TEST_METHOD.findall(text))
        repeated = (name for name, count in methods.items() if count > 1)
        return [*_DECLARATION.findall(text), *map(_twice, repeated), *(f"{name}()" for name in methods)]

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return True

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        """Return it by its method's name and by its aliases. Gradle prefers an alias, and Maven the name."""
        package, *classes, name = test.titles
        suite = ".".join(filter(None, (package, "$".join(classes))))
        project = checkout.nearest(test.path, *self.manifests) or ""
        is_of_maven = posixpath.join(project, "pom.xml") in checkout.paths
        names = (name, *test.aliases) if is_of_maven else (*test.aliases, name)
        return [TestKey(suite, each, runner=self.id) for each in names]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        declaring = checkout.declaring(_outer_class(test.id))
        found = [path for path in declaring if not path.endswith(".py") and is_inside(path, test.root)]
        package = "/".join(("", *test.id.place.module))
        return [path for path in found if f"/{posixpath.dirname(path)}".endswith(package)]

    def is_named_by_file(self, test: Spelling) -> bool:
        return False

    def guess_file(self, test: Spelling, checkout: Checkout) -> str:
        return posixpath.join(
            test.root, "src/test/java", *test.id.place.module, f"{_outer_class(test.id)}.java"
        )

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        """Return the folder above `src/`, or else the nearest with a build file. A Gradle project needs none."""
        project, has_sources, _ = f"/{path}".rpartition("/src/")
        return project[1:] if has_sources else checkout.nearest(path, *self.manifests) or ""

    def command(
        self, test: Spelling, checkout: Checkout, commands: Sequence[ProjectCommand] = ()
    ) -> Command | None:
        if self.programs:
            return super().command(test, checkout, commands)
        for runner in (Maven(), Gradle()):
            if checkout.nearest(test.path, *runner.manifests) is not None:
                return runner.command(test, checkout, commands)
        return None


class Maven(Jvm):
    id = "maven"
    programs = ("maven",)
    sources = None
    manifests = ("pom.xml",)
    log_words = ("<<< ",)
    stopped_early = r"\.{3} SKIPPED"

    def wrote(self, suite: SuiteHeader) -> bool:
        return "surefire" in suite.attributes.get("xsi:noNamespaceSchemaLocation", "")

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        match = next(filter(None, (pattern.fullmatch(line) for pattern in _SUREFIRE)), None)
        if not match or (match["name"][0].isupper() and match["suite"].islower()):  # a whole class
            return None
        project = _project(_MAVEN_PROJECT, around.above(" ---"))
        return FailingTest(self._logged(match["suite"], match["name"], within=project), "below")

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        method, row, doubt = _selection(test.id, checkout.declared_in(test.path))
        # Surefire takes a comma or a plus for the start of another pattern, so a row goes by its number.
        if numbered := re.match(r"\[\d+(?:\]$|:)", row):
            is_junit_4 = "(" not in test.id.name.partition("[")[0]
            method += (numbered[0] if numbered[0].endswith("]") else f"{numbered[0]}*") if is_junit_4 else ""
            doubt = "" if is_junit_4 else doubt
        elif row and "(" not in test.id.name.partition("[")[0]:
            method += "[*]"
        selector = f"{test.suite}#{method}" if method else test.suite
        arguments = ["test", f"-Dtest={selector}"]
        if project := own.project_of(test):
            if not own.has_option("-f", "--file"):  # which would move the start of the path
                arguments += ["-pl", project, "-am"]
            arguments.append("-Dsurefire.failIfNoSpecifiedTests=false")  # other projects are built too
        return Selection(arguments, doubt)

    def usual_for(self, test: Spelling, checkout: Checkout) -> str:
        return _wrapper("mvnw", test, checkout) or "mvn"


class Gradle(Jvm):
    id = "gradle"
    programs = ("gradle",)
    sources = None
    manifests = _GRADLE_FILES
    log_words = ("FAILED",)

    def wrote(self, suite: SuiteHeader) -> bool:
        usual = ("name", "tests", "skipped", "failures", "errors", "timestamp", "hostname", "time")
        return tuple(suite.attributes) == usual and not suite.first.file

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (match := _GRADLE.fullmatch(line)):
            return None
        # Nested classes come first, and a row comes after its method.
        names, suite = match["names"].split(" > "), match["suite"]
        while len(names) > 1 and re.fullmatch(r"[A-Z]\w*", names[0]):
            suite += f"${names.pop(0)}"
        if len(names) > 1 and (_METHOD.fullmatch(names[0]) or names[1].startswith("[")):
            del names[0]
        project = _project(_GRADLE_PROJECT, around.above("> Task "))
        return FailingTest(self._logged(suite, " > ".join(names), within=project), "below")

    def uncached(self, command: str) -> str:
        return re.sub(" test (?='?--tests=)", " cleanTest test --no-build-cache ", command, count=1)

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        if " " in test.suite:  # a log gives only its display name
            return None
        method, row, doubt = _selection(test.id, checkout.declared_in(test.path))
        if row and "(" not in test.id.name.partition("[")[0]:  # JUnit 4's rows are methods to Gradle
            method, doubt = method + row.replace(".", "*"), ""
        if _twice(method) in checkout.declared_in(test.path) and "$" not in test.suite:
            doubt = "Gradle also runs the methods of that name in nested classes"
        selector = f"{test.suite}.{method}" if method else test.suite
        arguments = ["test", f"--tests={selector}"]
        if (project := own.project_of(test)) and not own.has_option("-p", "--project-dir"):
            arguments = ["-p", project, *arguments]
        return Selection(arguments, doubt)

    def usual_for(self, test: Spelling, checkout: Checkout) -> str:
        return _wrapper("gradlew", test, checkout) or ("gradle" if checkout.paths else "./gradlew")


def _twice(method: str) -> str:
    return f"several methods called {method}"


def _outer_class(test: TestId) -> str:
    return re.split(r"[$.]", test.suite)[0]


def _project(heading: re.Pattern[str], above: Iterable[str]) -> str:
    match = first_match(heading, above)
    return match["project"] or "" if match else ""


def _selection(test: TestId, declared: frozenset[str]) -> tuple[str, str, str]:
    """Return the test's method, its row, and a caveat on what else runs if only the method is named."""
    if test.name in (WHOLE_SUITE, SUITE_SETUP):
        return "", "", ""
    if not (match := _METHOD.fullmatch(test.name)):
        return "", "", "the report does not name the method, so this runs the whole class"
    doubt = "it runs every row of the test" if match["row"] else ""
    if declared and "(" not in test.name and f"{match['method']}()" not in declared:
        doubt = "its class has no such method, so it is inherited or this is only its display name"
    return match["method"], match["row"] or "", doubt


def _wrapper(name: str, test: Spelling, checkout: Checkout) -> str | None:
    folder = checkout.nearest(posixpath.join(test.root, "_"), name)
    if folder is None:
        return None
    return f"./{name}" if folder == test.root else posixpath.relpath(f"/{folder}/{name}", f"/{test.root}")
