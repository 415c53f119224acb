"""Which test an issue names, and the title that names a test and no other."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sitegen import runners
from sitegen.config import Convention
from sitegen.conventions.issues import MAX_GITHUB_TITLE, ParsedIssue, names_a_list, naming, subject_of
from sitegen.conventions.targets import Target, in_own_words, read_targets
from sitegen.report.catalogue.identity import Identities, Speaker, is_python
from sitegen.report.catalogue.lookup import Lookup, in_full, tag_of
from sitegen.report.catalogue.reported import spell_reported
from sitegen.report.catalogue.wide_names import WideNames
from sitegen.runners import Checkout, Spelling, TestKey, TestName
from sitegen.runners.names import Module
from sitegen.runners.python import class_of, node_id
from sitegen.text import shorten

_PREFIX = "DISABLED "


class Named(NamedTuple):
    """What one name in an issue or a skip stands for."""

    spelling: Spelling
    members: list[TestName] | None = None  # None: those that its spelling takes in
    is_from_top: bool = False


class Names:
    """Every test that CI knows and, once `add` has been called, every test that issues and skips name."""

    def __init__(self, keys: Mapping[int, TestKey], checkout: Checkout, convention: Convention) -> None:
        self.checkout, self.keys, self._convention = checkout, keys, convention
        self.reported = spell_reported(keys, checkout)  # by result id
        self.identities = Identities()
        for speaker, in_log in ((Speaker.REPORT, False), (Speaker.LOG, True)):
            result_ids = [n for n, key in keys.items() if key.in_log == in_log]
            self.identities.add((self.reported[n] for n in result_ids), speaker)
        self.of_result = {n: self.identities.of(spelling) for n, spelling in self.reported.items()}
        self.lookup = Lookup(self.identities, keys, self.reported)

    def read(self, target: Target, file_in_body: str | None = None) -> Named:
        spelling = runners.spelling_of(target.as_reported(file_in_body), self.checkout)
        if target.tag:
            found = self.lookup.by_tag(target.tag)
        elif target.text:
            found = self.lookup.by_words(target.text, file_in_body)
        elif target.file or self._is_in_ci(spelling):
            found = []
        else:  # it only looks like one of Python's forms
            name = "" if spelling.name.is_whole_suite else target.name
            found = self.lookup.by_words(f"{target.suite or ''} {name}".strip(), file_in_body)
        is_wide = target.text.endswith(" › *") and all(name.name != "*" for name in found)
        if is_wide and is_python(spelling):
            found = self._in_module(spelling.name.module)
        if len(found) == 1 and not is_wide:
            return Named(self.identities.tests[found[0]].spelling, [] if target.tag else None)
        return Named(spelling, found or None, is_from_top=(target.file or "").startswith("/"))

    def understand(self, title: str, parsed: ParsedIssue, jobs: Container[str]) -> ParsedIssue:
        """A title in no known form, or in that of a job that has never run, may be a test's in a person's words."""
        subject = subject_of(title)
        is_unread = parsed.faults and not parsed.is_list and not self._convention.titles
        # One word alone is too likely a job's name.
        may_be_no_job = parsed.kind == "job" and " " in subject and subject not in jobs
        if subject and (is_unread or may_be_no_job) and self.lookup.by_words(subject, parsed.body.file):
            return naming([in_own_words(subject)], parsed.body)
        return parsed

    def add(self, named: Iterable[Named]) -> None:
        self.identities.add((each.spelling for each in named), Speaker.ISSUE)
        vars(self).pop("_wide_names", None)

    def members_of(self, named: Named) -> list[TestName]:
        if named.members is not None:
            return named.members
        return self._wide_names.members_of(named.spelling, is_from_top=named.is_from_top)

    def title_of(
        self, test: Spelling, result_ids: Iterable[int], members: Iterable[TestName], keys: Iterable[str]
    ) -> str:
        """The first that leads back to it. `keys`: how its issues spell it."""
        allowed = set(members)
        for subject in (*_usual_forms(test, self._convention), *in_full(test), *keys):
            if len(_PREFIX + subject) <= MAX_GITHUB_TITLE and self._leads_back(subject, test.name, allowed):
                return _PREFIX + subject
        tag = next((tag_of(self.keys[n]) for n in result_ids), None) or tag_of(test.name)
        printable = "".join(char if char.isprintable() else " " for char in in_full(test)[0])
        return f"{_PREFIX}{shorten(' '.join(printable.split()), MAX_GITHUB_TITLE // 2)} [#{tag}]"

    def in_reports(self, result_ids: Iterable[int]) -> list[TestName]:
        """A test as its reports have it, before any checkout or root has placed it."""
        keys = (self.keys[result_id] for result_id in result_ids)
        return sorted({runners.unplaced(key).name for key in keys if not key.in_log})

    def key_in_list(self, test: Spelling) -> str | None:
        """Its node id, if the pytest plugin can skip it by that."""
        if not test.path.endswith(".py") or (test.name.is_whole_suite and not test.name.group):
            return None
        has_namesakes = any(member.name == test.name.name for member in self.members_of(Named(test)))
        return node_id(f"/{test.path}" if has_namesakes else test.path, class_of(test), test.name.name)

    def _leads_back(self, subject: str, test: TestName, allowed: set[TestName]) -> bool:
        if not subject.isprintable() or subject != " ".join(subject.split()) or names_a_list(subject):
            return False
        targets = read_targets(subject)
        if len(targets) != 1:
            return False
        named = self.read(targets[0])
        if self.identities.test_for(named.spelling, Speaker.ISSUE) != test:
            return False
        # PyTorch's CI reads no other form, and takes in similar classes whatever the title says.
        if self._convention.pytorch_runner:
            return True
        members = set(self.members_of(named))
        return members <= allowed and bool(members) == bool(allowed)

    def _is_in_ci(self, spelling: Spelling) -> bool:
        name = self.identities.test_for(spelling, Speaker.ISSUE)
        fitting = [name, *self.identities.fitting(spelling, Speaker.ISSUE)]
        known = filter(None, map(self.identities.tests.get, fitting))
        return any(each.speaker is not Speaker.ISSUE for each in known)

    def _in_module(self, module: Module) -> list[TestName]:
        return [name for name in self.identities.tests if module and name.module[-len(module) :] == module]

    @cached_property
    def _wide_names(self) -> WideNames:
        return WideNames(self.identities, pytorch_runner=self._convention.pytorch_runner)


def _usual_forms(test: Spelling, convention: Convention) -> Iterator[str]:
    """Those that disabled-tests.json can hold."""
    name, group, *_ = test.name
    if not is_python(test):
        if test.suite and runners.named(test.runner).language != "javascript":
            yield Target(name, test.suite).key
        return
    # The plugin skips PyTorch's form in any folder, also in those whose results never reach the site.
    if group and "[" not in name and "." not in group and (not test.root or convention.pytorch_runner):
        yield f"__main__.{group}" if test.name.is_whole_suite else Target(name, f"__main__.{group}").key
    if file := test.file if convention.test_root else test.path:
        yield node_id(file, class_of(test), name)
        yield node_id(f"/{test.path}", class_of(test), name)
    if test.suite:
        yield Target(name, test.suite).key
