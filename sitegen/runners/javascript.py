"""What JavaScript's runners share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sitegen.core.tests import Place, TestId
from sitegen.runners.base import Runner
from sitegen.runners.checkout import Checkout, from_top, plain_path
from sitegen.runners.commands import ProjectCommand
from sitegen.runners.names import SourceTest, Spelling, TestKey, file_parts

SCRIPT = r"\.[cm]?[jt]sx?"
DECLARATION = re.compile(
    r"""\b(?P<kind>describe|suite|it|test)(?:\.\w+)*(?:\(\[[^()]{0,500}\]\))?"""
    r"""\(\s*(?P<quote>["'`])(?P<title>(?:\\.|(?!(?P=quote))[^\\\n]){0,300})(?P=quote)"""
)

_SCRIPT = re.compile(rf"{SCRIPT}$")
FRAME = rf"(?m)^ *at (?:[^(\n]{{0,300}} \()?([^()\n]{{0,500}}%s{SCRIPT}):\d+:\d+"  # in a file that fits %s
_TEST_FRAME = re.compile(FRAME % r"(?:[._-](?:test|spec)|__tests__[/\\][^()\n]{1,200})")
_PACKAGES = re.compile(r"\(([^()\n]+?[/\\])node_modules[/\\]")
_IN_PACKAGE = {
    "vitest": r'"vitest[" ]',
    "jest": r'"(?:ts-)?jest[" ]|"react-scripts"',
    "mocha": r'"mocha[" ]',
    "playwright": '"@playwright/test"',
    "node": " --test",
}
_TEST_SCRIPT = re.compile(r'"test"\s*:\s*(".*")')


def is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path))


def title_of(declaration: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", declaration["title"])


def outermost_file(frame: re.Pattern[str], failures: Iterable[str]) -> str:
    for text in failures:
        if files := [file for file in frame.findall(text) if "node_modules" not in file]:
            return str(files[-1])
    return ""


def suite_called(title: str) -> str:
    return f"describe {title}"


def _uses(runner: str) -> str:
    return f"a package that uses {runner}"


def twice(title: str) -> str:
    return f"several tests called {title}"


def doubt_about_file(test: Spelling, checkout: Checkout, own: ProjectCommand) -> str:
    """Return a caveat if the path also matches other files, for a runner that takes it as a pattern."""
    has_others = test.path and len(checkout.ending_in(own.path_of(test), own.place)) > 1
    return "it also runs other files whose paths end alike" if has_others else ""


def doubt_about_case(test: Spelling, checkout: Checkout) -> str:
    """Return a caveat if another title differs only in case, for a runner that ignores case."""
    name = f" {test.id.name}"
    others = (title for title in checkout.declared_in(test.path) if not name.endswith(f" {title}"))
    has_others = any(name.lower().endswith(f" {title.lower()}") for title in others)
    return "it may also run a test whose title differs only in case" if has_others else ""


class JavaScript(Runner):
    """The base of JavaScript's runners, and any unknown one. A suite is free text, so files tell tests apart."""

    language = "javascript"
    splits_names_freely = True
    between_titles = " "  # what joins a test's title to those of its suites
    manifests: tuple[str, ...] = ("package.json",)
    sources: re.Pattern[str] | None = re.compile(
        rf"(?:[._-](?:test|spec|cy)|(?:^|/)(?:__tests__|tests?|e2e)/.*){SCRIPT}$|(?:^|/)package\.json$"
    )

    def file_in_stack(self, failures: Iterable[str]) -> str:
        return outermost_file(_TEST_FRAME, failures)

    def claims(self, key: TestKey) -> bool:
        return not self.id and (is_script(key.file) or is_script(key.suite))

    def read(self, key: TestKey) -> Spelling:
        test = super().read(key)
        if key.file and not is_script(key.suite):
            return test._replace(id=TestId(key.name, key.suite, Place(file_parts(key.file))))
        return test

    def wider_names(self, name: str) -> tuple[str, ...]:
        """Return none. In a title, brackets are just words."""
        return ()

    def short_titles(self, test: Spelling, test_root: str, *, needs_folder: bool) -> Iterator[str]:
        return iter(())

    def file_and_suite(self, test: Spelling) -> tuple[str, str]:
        return test.file_from_root, test.id.suite

    def key_label(self, key: TestKey) -> str:
        test = self.read(key)
        return super().key_label(TestKey(plain_path(test.file) or test.suite, test.id.name))

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        if path.endswith("package.json"):
            # A package may have another runner for other work, such as benchmarks.
            for place in (*_TEST_SCRIPT.findall(text)[:1], text):
                if used := [_uses(runner) for runner, sign in _IN_PACKAGE.items() if re.search(sign, place)]:
                    return used
            return []
        found = [(match["kind"], title_of(match)) for match in DECLARATION.finditer(text)]
        counts = Counter(title for _, title in found)
        suites = (suite_called(title) for kind, title in found if kind in ("describe", "suite"))
        return [*counts, *suites, *(twice(title) for title, count in counts.items() if count > 1)]

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        return any(title and f" {test.name}".endswith(f" {title}") for title in declared)

    def titles(self, test: Spelling, checkout: Checkout) -> list[str]:
        full = self.between_titles.join(filter(None, (test.id.suite, test.id.name)))
        if self.between_titles.strip():
            return full.split(self.between_titles)
        # Only the source tells where one title ends. Without it, any space may.
        declared = sorted(filter(None, checkout.declared_in(test.path)), key=len, reverse=True)
        titles, rest = [], f"{full} "
        while rest:
            known = (title for title in declared if rest.startswith(f"{title} "))
            titles.append(next(known, rest.partition(" ")[0]))
            rest = rest.removeprefix(f"{titles[-1]} ")
        return titles

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        return [TestKey(test.path, self.between_titles.join(test.titles), runner=self.id)]

    def is_used_in(self, manifest: str, checkout: Checkout) -> bool:
        return _uses(self.id) in checkout.declared_in(manifest)

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        file = plain_path(self.file_in_stack([failure]))
        if not file or checkout.paths:
            return "".join(checkout.matching(file, test.root)[:1]) if file else ""
        # The runner's own frames show where node_modules lies, which is usually the root.
        packages = _PACKAGES.search(failure)
        relative = file.removeprefix(f"{plain_path(packages[1])}/") if packages else file
        return from_top(file, test.root) or from_top(relative, test.root)
