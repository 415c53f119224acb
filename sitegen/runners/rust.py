"""Rust: cargo-nextest, and the log of `cargo test`. A suite is a test binary, such as `ledger::replay`."""

import posixpath
import re
from collections.abc import Iterable

from sitegen.runners.base import Command, FailingTest, Repeats, Runner, SuiteHeader, Surroundings, shell
from sitegen.runners.checkout import Checkout, is_inside
from sitegen.runners.names import Spelling, TestKey, TestName, path_parts

_FUNCTION = re.compile(r"\bfn +(\w+)")
_PACKAGE = re.compile(r'^\[package\][^\[]*?^name *= *"([^"]+)"', re.MULTILINE)
_PATH = re.compile(r"\w+(?:::\w+)*")

_TEST = r"(?P<name>\w+(?:::\w+)*)"
_OUTPUT = re.compile(rf"---- {_TEST} stdout ----")
_VERDICT = re.compile(rf"test {_TEST}(?: - should panic)? \.\.\. FAILED")
_BINARY = re.compile(
    r"\s*Running (?:unittests )?(?P<file>\S+) \(.*[/\\](?P<binary>\w+)-[0-9a-f]{16}(?:\.exe)?\)"
)
_STATUS = r"(?:TRY \d+ )?(?P<status>[A-Z][A-Z+-]+)(?: \d+/\d+)? \[[ >]*[\d.]+s\] (?:\([ \d/─]+\) )?"
_NEXTEST = re.compile(rf"{_STATUS}(?P<binary>[\w:/-]+) {_TEST}")
_NEXTEST_FAILURES = ("FAIL", "FL", "ABORT", "SIG", "TIMEOUT", "TMT")
_END_OF_NEXTEST = re.compile(rf"{_STATUS}|─{{12}}|Summary \[|##\[")


class Cargo(Runner):
    id = "cargo"
    language = "rust"
    sources: re.Pattern[str] | None = re.compile(r"\.rs$|(?:^|/)Cargo\.toml$")
    manifests = ("Cargo.toml",)
    names_files_from_root = False  # but from the crate
    log_words: tuple[str, ...] = ("FAIL", "---- ")

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (match := _OUTPUT.fullmatch(line) or _VERDICT.fullmatch(line)):
            return None
        if around.indent and any(_NEXTEST.fullmatch(each.strip()) for each in around.above("s] ")):
            return None  # nextest quotes it
        binary = next(filter(None, map(_BINARY.fullmatch, around.above("Running "))), None)
        is_integration = binary and not binary["file"].startswith("src")
        file = binary["file"] if binary and is_integration else ""
        test = self._logged(binary["binary"] if binary else "", match["name"], file)
        return FailingTest(test, "below" if match.re is _OUTPUT else "here")

    def read(self, key: TestKey) -> Spelling:
        return Spelling(TestName(key.name, "", path_parts(key.suite)), key.suite, key.file)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        if path.endswith("Cargo.toml"):
            return map(_crate, _PACKAGE.findall(text))
        return _FUNCTION.findall(text) if "test" in text else ()

    def declares(self, test: TestName, declared: frozenset[str]) -> bool:
        return True

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        *modules, function = test.name.name.split("::")
        found = [
            path
            for path in checkout.declaring(function)
            if path.endswith(".rs") and is_inside(path, test.root)
        ]
        if test.file:
            folder = test.file.removesuffix(".rs").removesuffix("/main")
            found = [path for path in found if re.search(rf"(?:^|/){re.escape(folder)}(?:\.rs$|/)", path)]
        elif test.suite:
            crate, _, binary = test.suite.partition("::")
            target = f"tests/{binary}" if binary and "/" not in binary else "src"
            crates = [posixpath.dirname(path) for path in checkout.declaring(_crate(crate))]
            folders = [posixpath.join(folder, target) for folder in crates]
            found = [path for path in found if any(path == f"{f}.rs" or is_inside(path, f) for f in folders)]
        # A module lives in a file of its name, or inside the file of a module around it.
        depths = {path: _depth_of(path, modules) for path in found}
        return [path for path in found if depths[path] == max(depths.values())]

    def is_named_by_file(self, test: Spelling) -> bool:
        return False

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        return checkout.nearest(path, *self.manifests) or ""

    def outer_names(self, test: Spelling) -> str:
        return test.name.name.rpartition("::")[0]

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        if not _PATH.fullmatch(test.name.name):
            return None
        target = [f"--test={test.suite}"] if test.file else ["--lib"]
        doubt = "" if test.path else "the folder of its crate is unknown"
        return Command(shell(test.root, "cargo", "test", *target, "--", "--exact", test.name.name), doubt)


class Nextest(Cargo):
    id = "nextest"
    sources = None
    log_words = (*(f" {status}" for status in _NEXTEST_FAILURES),)

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == "nextest-run" or (
            "uuid" in suite.report and "disabled" in suite.attributes
        )

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.SAMPLES  # of --stress-count. A retry is a <flakyFailure>

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        match = _NEXTEST.fullmatch(line)
        if not match or not match["status"].startswith(_NEXTEST_FAILURES) or match["status"] == "FLAKY":
            return None
        later = map(_NEXTEST.fullmatch, map(str.strip, around.below(f"{match['binary']} {match['name']}")))
        passed = any(each and each["name"] == match["name"] and each["status"] == "PASS" for each in later)
        test = self._logged(match["binary"], match["name"])
        return FailingTest(test, "below", _END_OF_NEXTEST, recovered=passed and line.startswith("TRY"))

    def claims(self, key: TestKey) -> bool:
        return not key.file and "::" in key.suite + key.name and key.suite.islower() and " " not in key.name

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        if not _PATH.fullmatch(test.name.name) or not re.fullmatch(r"[\w:/-]+", test.suite):
            return None
        selection = f"binary_id(={test.suite}) & test(={test.name.name})"
        return Command(shell(test.root, "cargo", "nextest", "run", "-E", selection))


def _crate(name: str) -> str:
    return f"crate {name.replace('-', '_')}"


def _depth_of(path: str, modules: list[str]) -> int:
    """How many of a test's modules the file's path spells. -1: it is the file of another module."""
    below = re.split(r"(?:^|/)(?:src|tests/[^/]+)(?:/|\.rs$)", path)[-1].removesuffix(".rs")
    own = [part for part in below.split("/") if part not in ("", "lib", "main", "mod")]
    return len(own) if modules[: len(own)] == own else -1
