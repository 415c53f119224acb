"""Go: `go test` with and without -json, gotestsum and go-junit-report."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from sitegen.core.tests import Place, TestId
from sitegen.runners.base import (
    FailingTest,
    Runner,
    SuiteHeader,
    Surroundings,
    first_match,
    literally,
)
from sitegen.runners.checkout import Checkout, is_inside, joined
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.names import SourceTest, Spelling, TestKey, path_parts

OUTSIDE_TESTS = "TestMain"  # gotestsum's name for a failure of a whole package

_TEST = re.compile(r"(?:Test|Example|Benchmark|Fuzz)\w*(?:/\S*)?")
_PACKAGE = re.compile(r"(?:[\w.~-]+/)+[\w.~-]+|[a-z][\w-]*")
_DECLARATION = re.compile(r"^func ((?:Test|Example|Benchmark|Fuzz)\w*)\(", re.MULTILINE)
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_LOGGED = re.compile(r"^[ \t]+([\w.-]+_test\.go):\d+:", re.MULTILINE)
_BOOKKEEPING = re.compile(r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME) .*|--- (?:FAIL|PASS|SKIP): .*|Failed)?")

_VERDICT = re.compile(r"--- FAIL: (?P<name>\S+) \([\d.]+s\)")
_TIMEOUT = "panic: test timed out after "
_RUNNING = re.compile(r"\s+(?P<name>\S+) \([\dhms.]+\)")
_PACKAGE_VERDICT = re.compile(r"FAIL\t(\S{1,300})\t.*")
_SUMMARY = re.compile(r"=== FAIL: (?P<package>\S+) (?P<name>\S+) (?:\(re-run \d+\) )?\((?:[\d.]+s|unknown)\)")
_END_OF_SUMMARY = re.compile(r"=== (?:FAIL|SKIP|Errors)|DONE \d|##\[")


class Go(Runner):
    id = language = "go"
    programs = ("go",)
    usual_command = "go test"
    isolates = "modules"
    sources = re.compile(r"_test\.go$|(?:^|/)go\.mod$")
    manifests = ("go.mod",)
    log_words = ("FAIL", _TIMEOUT, '"Action":"fail"')

    def wrote(self, suite: SuiteHeader) -> bool:
        is_of_package = f"/{suite.name}".endswith(f"/{suite.first.suite}")
        return suite.report.get("name") == "go test" or (
            is_of_package and self.claims(suite.first._replace(suite=suite.name))
        )

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Take the package from the suite, since go-junit-report 1 gives a case only its last part."""
        return TestKey(suite.name, "", runner=self.id)

    def parents(self, name: str) -> list[str]:
        return [name[: slash.start()] for slash in re.finditer("/", name)]

    def has_own_error(self, failure: str) -> bool:
        return not all(map(_BOOKKEEPING.fullmatch, failure.split("\n")))

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if match := _SUMMARY.fullmatch(line):  # gotestsum's, with the package from the module's folder
            package = "" if match["package"] == "." else match["package"]
            return FailingTest(self._logged(package, match["name"]), "below", _END_OF_SUMMARY)
        if match := _VERDICT.fullmatch(line):
            return FailingTest(self._logged(_package_below(around), match["name"]), "around")
        # A timeout gives no verdicts, but lists the tests that were running. A subtest follows its parent.
        if line.startswith(_TIMEOUT):
            running = list(takewhile(bool, map(_RUNNING.fullmatch, islice(around.below(), 1, None))))
            if running and running[-1]:
                return FailingTest(self._logged(_package_below(around), running[-1]["name"]), "below")
        event = _event(line)
        if event.get("Action") == "fail" and event.get("Test"):
            earlier = map(_event, around.above(f'"Test":{json.dumps(event["Test"], ensure_ascii=False)}'))
            output = [
                earlier_event.get("Output", "")
                for earlier_event in earlier
                if earlier_event.get("Package") == event.get("Package")
            ]
            test = self._logged(event.get("Package", ""), event["Test"])
            return FailingTest(test, "below", text="".join(reversed(output)))
        return None

    def is_outside_tests(self, failed: Spelling) -> bool:
        return failed.id.name == OUTSIDE_TESTS or super().is_outside_tests(failed)

    def claims(self, key: TestKey) -> bool:
        is_in_go = not key.file or key.file.endswith(".go")
        return is_in_go and bool(_TEST.fullmatch(key.name) and _PACKAGE.fullmatch(key.suite))

    def read(self, key: TestKey) -> Spelling:
        return Spelling(TestId(key.name, "", Place(path_parts(key.suite))), key.suite, key.file)

    def wider_names(self, name: str) -> tuple[str, ...]:
        return tuple(self.parents(name))

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        if path.endswith("go.mod"):
            return map(_module, _MODULE.findall(text))
        return [_package_in(posixpath.dirname(path)), *_DECLARATION.findall(text)]

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return test.name.partition("/")[0] in declared

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        root = checkout.nearest(test.path, *self.manifests) or ""
        module = min(checkout.declared_in(joined(root, "go.mod")), default="").removeprefix(_module(""))
        package = joined(module, posixpath.dirname(test.path.removeprefix(f"{root}/")))
        return [TestKey(package, "/".join(test.titles), runner=self.id)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        folders = self._folders(test.suite, checkout)
        found = [path for folder in folders for path in checkout.declaring(_package_in(folder))]
        if not found:  # a log or an issue gives the package without its module, or none at all
            declaring = checkout.declaring(test.id.name.partition("/")[0])
            package = f"/{test.suite}".rstrip("/")
            found = [path for path in declaring if f"/{posixpath.dirname(path)}".endswith(package)]
        return [path for path in found if path.endswith("_test.go") and is_inside(path, test.root)]

    def _folders(self, package: str, checkout: Checkout) -> list[str]:
        """Return the package's folders, under the go.mod of the longest module that it starts with."""
        module = package
        while module and not checkout.declaring(_module(module)):
            module = posixpath.dirname(module).strip("/")
        below = package.removeprefix(module).lstrip("/")
        return [joined(posixpath.dirname(path), below) for path in checkout.declaring(_module(module))]

    def is_named_by_file(self, test: Spelling) -> bool:
        return False

    def guess_file(self, test: Spelling, checkout: Checkout) -> str:
        folder = self._likely_folder(test, checkout)
        return posixpath.join(test.root if folder is None else folder, "_test.go")

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        folder, file = self._likely_folder(test, checkout), _LOGGED.search(failure)
        return posixpath.join(folder, file[1]) if file and folder is not None else ""

    def _likely_folder(self, test: Spelling, checkout: Checkout) -> str | None:
        """Return the package's folder. Without a go.mod, assume the module is named after its repository or folder."""
        if folders := self._folders(test.suite, checkout):
            return folders[0]
        for name, folder in ((test.root, test.root), (checkout.repository, "")):
            _, found, below = f"{test.suite}/".partition(f"/{name}/")
            if name and found:
                return joined(folder, re.sub(r"^v\d+/", "", below))
        return None

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        return checkout.nearest(path, *self.manifests) or ""

    def project_command(
        self, test: Spelling, checkout: Checkout, commands: Sequence[ProjectCommand]
    ) -> ProjectCommand | None:
        """Return the project's command, moved to the test's module. Go tests no module but the one that it is in."""
        own = super().project_command(test, checkout, commands)
        return own._replace(folder=test.root) if own and own.project_of(test) else own

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        pattern = "/".join(f"^{literally(part)}$" for part in test.id.name.split("/"))
        package = _package_of(test, own)
        selection = [] if test.id.name == OUTSIDE_TESTS else ["-run", pattern]
        is_sure = test.path or package == test.suite
        doubt = "" if is_sure else "the folder of its package is unknown"
        return Selection([package, "-count=1", *selection], doubt)

    def select_in_order(
        self, first: Sequence[Spelling], test: Spelling, own: ProjectCommand
    ) -> Selection | None:
        """Run the tests twice. Go keeps to the source's order, so in round two each comes after all the others."""
        names = dict.fromkeys(literally(each.id.name.partition("/")[0]) for each in (*first, test))
        return Selection([_package_of(test, own), "-count=2", "-run", f"^({'|'.join(names)})$"])


def _package_of(test: Spelling, own: ProjectCommand) -> str:
    if test.path:
        return f"./{posixpath.dirname(test.path.removeprefix(f'{own.place}/'))}"
    if "." in test.suite.partition("/")[0] and not test.suite.startswith("-"):
        return test.suite
    return f"./{test.suite or '...'}"


def _package_below(around: Surroundings) -> str:
    verdict = first_match(_PACKAGE_VERDICT, around.below("FAIL\t"))
    return verdict[1] if verdict else ""


def _module(name: str) -> str:
    return f"go module {name}"


def _package_in(folder: str) -> str:
    return f"go package in {folder}"


def _event(line: str) -> dict[str, str]:
    """Return the string fields of a line of `go test -json`, or an empty dict for any other line."""
    if line.startswith('{"'):
        with suppress(ValueError, RecursionError):
            # JSON can spell half a character, which nothing could store.
            fields = json.loads(line).items()
            return {
                key: text.encode(errors="replace").decode() for key, text in fields if isinstance(text, str)
            }
    return {}
