"""Rust: cargo-nextest, and the log of `cargo test`. A suite is a test binary, such as `ledger::replay`."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import PurePosixPath

from sitegen.core.tests import Place, TestId
from sitegen.runners.base import (
    FailingTest,
    Repeats,
    Runner,
    SuiteHeader,
    Surroundings,
)
from sitegen.runners.checkout import Checkout, is_inside, joined
from sitegen.runners.commands import Program, ProjectCommand, Selection
from sitegen.runners.names import SourceTest, Spelling, TestKey, path_parts

_FUNCTION = re.compile(r"\bfn +(\w+)")
_PACKAGE = re.compile(r'^\[package\][^\[]*?^name *= *"([^"]+)"', re.MULTILINE)
_IN_BINARY = re.compile(
    r"(?:(?P<kind>tests|benches|examples|src/bin)/(?P<binary>[^/.]+)|src)/?(?P<module>.*)\.rs"
)
_KINDS_OF_BINARY = {"tests": "", "benches": "bench/", "examples": "example/", "src/bin": "bin/"}
_NO_MODULE = ("", "lib", "main", "mod")
_PATH = re.compile(r"\w+(?:::\w+)*")

_TEST = r"(?P<name>\w+(?:::\w+)*)"
_OUTPUT = re.compile(rf"---- {_TEST} stdout ----")
_VERDICT = re.compile(rf"test {_TEST}(?: - should panic)? \.\.\. FAILED")
_DOCTEST = re.compile(r"---- (?P<file>\S+\.rs) - (?:(?P<name>.+) )?\(line \d+\) stdout ----")
_EVERY_CRATE = ("--workspace", "--all")
_DOC = "doctests"
_ROOT_OF_CRATE = re.compile(r"^src[/\\](?:lib|main)\.rs$")
_BINARY = re.compile(
    r"\s*Running (?:unittests )?(?P<file>\S+) \(.*[/\\](?P<binary>\w+)-[0-9a-f]{16}(?:\.exe)?\)"
)
_STATUS = r"(?:TRY \d+ )?(?P<status>[A-Z][A-Z+-]+)(?: \d+/\d+)? \[[ >]*[\d.]+s\] (?:\([ \d/─]+\) )?"
_NEXTEST = re.compile(rf"{_STATUS}(?P<binary>[\w:/-]+) {_TEST}")
_NEXTEST_FAILURES = ("FAIL", "FL", "ABORT", "SIG", "TIMEOUT", "TMT")
_END_OF_NEXTEST = re.compile(rf"{_STATUS}|─{{12}}|Summary \[|##\[")


class Cargo(Runner):
    id = "cargo"
    programs: tuple[Program, ...] = ("cargo",)
    usual_command = "cargo test"
    language = "rust"
    sources: re.Pattern[str] | None = re.compile(r"\.rs$|(?:^|/)Cargo\.toml$")
    manifests = ("Cargo.toml",)
    names_files_from_root = False  # but from the crate
    log_words: tuple[str, ...] = ("FAIL", "---- ")

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if match := _DOCTEST.fullmatch(line):
            return FailingTest(self._logged(_DOC, match["name"] or match["file"], match["file"]), "below")
        if not (match := _OUTPUT.fullmatch(line) or _VERDICT.fullmatch(line)):
            return None
        if around.indent and any(_NEXTEST.fullmatch(each.strip()) for each in around.above("s] ")):
            return None  # nextest quotes it
        test = self._logged(_binary_id(around.above("Running ")), match["name"])
        return FailingTest(test, "below" if match.re is _OUTPUT else "here")

    def read(self, key: TestKey) -> Spelling:
        return Spelling(TestId(key.name, "", Place(path_parts(key.file or key.suite))), key.suite, key.file)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        if path.endswith("Cargo.toml"):
            return map(_crate, _PACKAGE.findall(text))
        return _FUNCTION.findall(text) if "test" in text else ()

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return True

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        root = checkout.nearest(test.path, *self.manifests) or ""
        crate = min(checkout.declared_in(joined(root, "Cargo.toml")), default="").removeprefix(_crate(""))
        file = _IN_BINARY.fullmatch(test.path.removeprefix(f"{root}/"))
        binary = ""
        if file and file["binary"]:
            binary = f"::{_KINDS_OF_BINARY[file['kind']]}{file['binary']}"
        elif test.path.endswith("src/main.rs"):
            binary = f"::bin/{crate}"
        modules = [part for part in ((file and file["module"]) or "").split("/") if part not in _NO_MODULE]
        return [TestKey(crate + binary, "::".join((*modules, *test.titles)), runner=self.id)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file:
            return checkout.ending_in(test.file, test.root)
        *modules, function = test.id.name.split("::")
        crate, _, binary = test.suite.partition("::")
        found = [
            path
            for path in checkout.declaring(function)
            if path.endswith(".rs") and is_inside(path, test.root)
        ]
        if crate:
            crates = tuple(path.removesuffix("Cargo.toml") for path in checkout.declaring(_crate(crate)))
            found = [path for path in found if any(_is_in_binary(path, folder, binary) for folder in crates)]
        elif binary:
            found = [path for path in found if _is_in_binary(path, path.rpartition("tests/")[0], binary)]
        # A module lives in a file of its name, or inside the file of a module around it.
        depths = {path: _depth_of(path, modules) for path in found}
        deepest = max(depths.values(), default=0)
        return [path for path in found if depths[path] == deepest]

    def is_named_by_file(self, test: Spelling) -> bool:
        return False

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        return checkout.nearest(path, *self.manifests) or ""

    def outer_names(self, test: Spelling) -> str:
        return test.id.name.rpartition("::")[0]

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        name, binary = test.id.name, test.suite.partition("::")[2]
        if not _PATH.fullmatch(name):
            return None
        project = own.project_of(test)
        crate = [f"--manifest-path={project}/Cargo.toml"] if project else []
        if test.suite == _DOC:
            return Selection([*crate, "--doc", name], "it runs every example whose name has that")
        target = (
            f"--{binary.replace('/', '=')}" if "/" in binary else f"--test={binary}" if binary else "--lib"
        )
        doubt = "" if test.path else "the folder of its crate is unknown"
        if own.has_option(*_EVERY_CRATE):
            doubt = "it also runs any test of that name in the workspace's other crates"
        return Selection([*crate, target, "--", "--exact", name], doubt)


class Nextest(Cargo):
    id = "nextest"
    programs = ("nextest",)
    usual_command = "cargo nextest run"
    isolates = "tests"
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
        passed = any(
            result and result["name"] == match["name"] and result["status"] == "PASS" for result in later
        )
        test = self._logged(match["binary"], match["name"])
        return FailingTest(test, "below", _END_OF_NEXTEST, recovered=passed and line.startswith("TRY"))

    def claims(self, key: TestKey) -> bool:
        return not key.file and "::" in key.suite + key.name and key.suite.islower() and " " not in key.name

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        if not _PATH.fullmatch(test.id.name) or not re.fullmatch(r"[\w:/-]+", test.suite):
            return None
        selection = f"binary_id(={test.suite}) & test(={test.id.name})"
        workspace = ["--workspace"] if own.project_of(test) and not own.has_option(*_EVERY_CRATE) else []
        return Selection([*workspace, "-E", selection])


def _binary_id(above: Iterable[str]) -> str:
    """Return the binary's id as nextest spells it.

    cargo does not print the crate, but runs a crate's unit tests before its others.
    """
    binaries = filter(None, map(_BINARY.fullmatch, above))
    if not (nearest := next(binaries, None)):
        return ""
    file = PurePosixPath(nearest["file"].replace("\\", "/"))
    if file.name == "lib.rs":
        return nearest["binary"]
    crate = next(
        (match["binary"] for match in chain([nearest], binaries) if _ROOT_OF_CRATE.search(match["file"])), ""
    )
    name = file.parent.name if file.stem == "main" else file.stem
    if file.parts[0] == "src":
        return f"{crate}::bin/{nearest['binary'] if name == 'src' else name}"
    return f"{crate}::{name}"


def _is_in_binary(path: str, crate: str, binary: str) -> bool:
    """Return whether the file is part of the binary. `crate` ends in a slash, and `binary` is empty for a library."""
    if not path.startswith(crate):
        return False
    below = path.removeprefix(crate)
    if binary and "/" not in binary:
        return below.startswith((f"tests/{binary}.rs", f"tests/{binary}/"))
    is_of_program = below.startswith(("src/main.rs", "src/bin/"))
    return below.startswith("src/") and (below != "src/lib.rs" if binary else not is_of_program)


def _crate(name: str) -> str:
    return f"crate {name.replace('-', '_')}"


def _depth_of(path: str, modules: list[str]) -> int:
    """Return how many of a test's modules the file's path spells, or -1 if it is another module's file."""
    below = re.split(r"(?:^|/)(?:src/bin/[^/]+|src|tests/[^/]+)(?:/|\.rs$)", path)[-1].removesuffix(".rs")
    in_path = [part for part in below.split("/") if part not in _NO_MODULE]
    return len(in_path) if modules[: len(in_path)] == in_path else -1
