"""GoogleTest."""

import re
from collections.abc import Iterable

from sitegen.core.tests import Place, TestId
from sitegen.runners.base import FailingTest, Runner, SuiteHeader, Surroundings, literally
from sitegen.runners.checkout import Checkout, is_inside
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.names import SourceTest, Spelling, TestKey, file_parts, split_suite

_DECLARATION = re.compile(r"^(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)\s*\)", re.MULTILINE)
_VERDICT = re.compile(r"\[  FAILED  \] (?P<suite>[\w/]+)\.(?P<name>[\w/]+)(?:, where .*)? \(\d+ ms\)")


class GoogleTest(Runner):
    id = "gtest"
    programs = ("ctest",)
    usual_command = "ctest --test-dir build"
    language = "c++"
    sources = re.compile(r"(?i:test).*\.(?:cc|cpp|cxx|cu|mm)$")
    log_words = ("FAILED",)

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == "AllTests"

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        match = _VERDICT.fullmatch(line)
        return FailingTest(self._logged(match["suite"], match["name"]), "above") if match else None

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return (f"{suite}.{name}" for suite, name in _DECLARATION.findall(text))

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return True

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        suite, _, name = test.titles[-1].partition(".")
        return [TestKey(suite, name, test.path, self.id)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file and (found := checkout.matching(test.file, test.root)):
            return found
        # Instances add to both names: `Rings/Sized.Fills/1`, and `Sized/0.Fills` for a type.
        name = test.id.function.name
        found = [path for suite in test.suite.split("/") for path in checkout.declaring(f"{suite}.{name}")]
        return [path for path in found if is_inside(path, test.root)]

    def read(self, key: TestKey) -> Spelling:
        suite = split_suite(key.suite)[0] or key.suite
        return super().read(key)._replace(id=TestId(key.name, suite, Place(file_parts(key.file))))

    def wider_names(self, name: str) -> tuple[str, ...]:
        function, is_instance, _ = name.partition("/")
        return (function,) if is_instance else ()

    def is_named_by_file(self, test: Spelling) -> bool:
        return True

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        """Return the folder of the outermost CMake project."""
        root = ""
        while (folder := checkout.nearest(path, "CMakeLists.txt")) is not None:
            root = path = folder
        return root

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        pattern = f"^{literally(f'{test.suite}.{test.id.name}')}( |$)"
        if own.run != self.usual_command:
            return Selection(["-R", pattern])
        doubt = "a report does not name its program, so this counts on CTest and a folder called build"
        return Selection(["-R", pattern], doubt)
