"""What JavaScript's runners share."""

import re
from collections.abc import Iterable

from sitegen.runners.base import Runner
from sitegen.runners.checkout import Checkout
from sitegen.runners.names import Spelling, TestKey, TestName, file_parts

SCRIPT = r"\.[cm]?[jt]sx?"
DECLARATION = re.compile(
    r"""\b(?P<kind>describe|suite|it|test)(?:\.\w+)*(?:\(\[[^()]{0,500}\]\))?"""
    r"""\(\s*(?P<quote>["'`])(?P<title>(?:\\.|(?!(?P=quote)).){0,300})(?P=quote)"""
)

_SCRIPT = re.compile(rf"{SCRIPT}$")


def is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path))


def title_of(declaration: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", declaration["title"])


class JavaScript(Runner):
    """Also any other runner of scripts. A suite is free text, and the file tells namesakes apart."""

    language = "javascript"
    manifests: tuple[str, ...] = ("package.json",)
    sources: re.Pattern[str] | None = re.compile(
        rf"(?:[._-](?:test|spec|cy)|(?:^|/)(?:__tests__|tests?|e2e)/.*){SCRIPT}$"
    )

    def claims(self, key: TestKey) -> bool:
        return not self.id and (is_script(key.file) or is_script(key.suite))

    def read(self, key: TestKey) -> Spelling:
        test = super().read(key)
        if key.file and not is_script(key.suite):
            return test._replace(name=TestName(key.name, key.suite, file_parts(key.file)))
        return test

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return map(title_of, DECLARATION.finditer(text))

    def declares(self, test: TestName, declared: frozenset[str]) -> bool:
        return any(title and f" {test.name}".endswith(f" {title}") for title in declared)

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        return checkout.matching(test.file, test.root) if test.file else []
