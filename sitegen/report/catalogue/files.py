"""Where a test's file comes from. Each of these outranks the next:

1. a report, a mark, or the name that an issue gives the test;
2. a link, a node id or a command for this very test in one of its issues;
3. the test's own frame in a failure;
4. the module in its name, though with a checkout that outranks a frame;
5. the other tests of its class. That is only likely, so it gives a command but no file and no owner.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import structs

from sitegen.config import Convention
from sitegen.conventions.places import places_of
from sitegen.report.catalogue.tests import Test
from sitegen.runners import Checkout, pytorch
from sitegen.runners.checkout import from_top, is_absolute, plain_path
from sitegen.runners.python import NodeId, Python, runs_test
from sitegen.signatures.formats.python import frames_in

_FOLDER_OF_TESTS = re.compile(r"(?<=/)tests?/.*")
_INSTALLED = re.compile(r"(?:site|dist)-packages")


class FileFinder:
    def __init__(self, in_ci: dict[int, list[str]], checkout: Checkout, convention: Convention) -> None:
        """Keep what there is to go by. `in_ci` has trunk's failure texts by result id."""
        self._in_ci, self._checkout, self._convention = in_ci, checkout, convention

    def with_file(self, test: Test) -> Test:
        if test.id.place.is_import_path or not test.spelling.runner:
            test = self._with_python_file(test)
        if test.path:
            return test
        paths = (test.runner.file_in(text, test.spelling, self._checkout) for text in self._failures(test))
        path = next((path for path in paths if path and not self._checkout.lacks(path)), None)
        return structs.replace(test, spelling=test.spelling._replace(path=path, near=path)) if path else test

    def _with_python_file(self, test: Test) -> Test:
        is_reported = bool(test.result_ids or test.marks)
        if test.path and is_reported:
            return test
        said = list(self._in_issues(test))
        is_bare = not (test.id.suite or any(each.target.suite or each.target.file for each in test.mentions))
        if is_bare and not is_reported and all(node.suite for node in said):
            test = structs.replace(test, spelling=test.spelling._replace(may_lack_suite=True))
        if test.path and _is_file_in_name(test):
            return test
        for node in said:
            if placed := self._in(node.file, test):
                return placed
        if test.path and self._checkout.paths:
            return test
        for file in self._own_frames(test):
            if placed := self._in(file, test, "its file is taken from a traceback"):
                return placed
        return structs.replace(test, file_doubt="its file is guessed from its name") if test.path else test

    def _in(self, written: str, test: Test, doubt: str = "") -> Test | None:
        """Return the test in this file, unless that is not the repository's. A checkout leaves no doubt."""
        file, root, test_root = plain_path(written), test.spelling.root, self._checkout.test_root
        if _INSTALLED.search(file):
            return None
        if self._checkout.paths:
            found = self._checkout.matching(file, root)
            path, doubt = found[0] if len(found) == 1 else "", ""
        elif not is_absolute(file):
            path = from_top(file, root or test_root)
        elif self._convention.pytorch_runner and file.startswith(pytorch.WORKSPACE):
            path = file.removeprefix(pytorch.WORKSPACE)
        elif not (path := from_top(file, root)) and (below := _FOLDER_OF_TESTS.search(file)):
            path, doubt = below[0], doubt or "its file is taken from a path on another machine"
        if not path.endswith(".py"):
            return None
        file = path.removeprefix(f"{root or test_root}/")
        spelling = test.spelling._replace(file=file, path=path, near=path, runner=Python.id)
        return structs.replace(test, spelling=spelling, file_doubt=doubt)

    def _in_issues(self, test: Test) -> Iterator[NodeId]:
        for issue in reversed(test.own_issues):
            if issue.trust.granted or _is_only_untrusted(test):
                yield from places_of(test.name, test.id.suite, issue.parsed.body)

    def _own_frames(self, test: Test) -> Iterator[str]:
        """Yield the files of the test's own frames. That of an inherited test is its base class's."""
        named = posixpath.basename(test.path or "")
        for text in self._failures(test):
            is_module_named = named and re.search(rf"\b{re.escape(named.removesuffix('py'))}", text)
            for frame in frames_in(text):
                is_own = "test" in frame.file_name and runs_test(frame.function, test.id.function.name)
                if is_own and not frame.is_library and (frame.file_name == named or not is_module_named):
                    yield frame.file

    def _failures(self, test: Test) -> Iterator[str]:
        for result_id in test.result_ids:
            yield from self._in_ci.get(result_id, ())
        for quote in reversed(test.quoted):
            if quote.is_about_it and (quote.is_trusted or _is_only_untrusted(test)):
                yield quote.text


def with_likely_files(tests: Iterable[Test]) -> list[Test]:
    """Return the tests. A method without a file is likely in the one file that the rest of its class is in."""
    methods = {test: (test.spelling.root, test.id.suite) for test in tests}
    files = defaultdict(set)
    for test, home in methods.items():
        if test.path and test.id.suite and test.id.place.is_import_path:
            files[home].add(test.path)

    def with_likely_file(test: Test) -> Test:
        found = files.get(methods[test], ())
        if test.path or test.id.place.module or not test.id.place.is_import_path or len(found) != 1:
            return test
        [path] = found
        return structs.replace(test, likely_path=path)

    return list(map(with_likely_file, methods))


def _is_only_untrusted(test: Test) -> bool:
    """Return whether nothing else knows of it. Only then may an untrusted text place it."""
    return not (test.disables or test.marks or test.result_ids)


def _is_file_in_name(test: Test) -> bool:
    given = (each.target.file or each.issue.parsed.body.file for each in test.mentions)
    return any(f"/{test.path}".endswith(f"/{plain_path(file).lstrip('/')}") for file in given if file)
