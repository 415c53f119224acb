"""Where in the repository a test is. A path is real, or absent: with a checkout, nothing is taken on trust."""

import unicodedata

from sitegen.runners.base import Runner
from sitegen.runners.checkout import Checkout, from_top, is_absolute, is_inside, plain_path
from sitegen.runners.names import TOP, Spelling, TestKey, file_parts


def as_written(key: TestKey, runner: Runner) -> Spelling:
    if not (key.suite.isascii() and key.name.isascii() and key.file.isascii()):
        suite, name, file = (unicodedata.normalize("NFC", part) for part in key[:3])
        key = key._replace(suite=suite, name=name, file=file)
    test = runner.read(key._replace(file=plain_path(key.file)) if key.file else key)
    root = "" if key.root == TOP else key.root
    return Spelling(test.name, test.suite, plain_path(test.file), runner.id, root, label=test.label)


def files_of(test: Spelling, runner: Runner, checkout: Checkout) -> list[str]:
    """The files of the checkout that may hold it."""
    found = runner.find_files(test, checkout) if checkout.paths else []
    if len(found) > 1:
        found = [path for path in found if runner.declares(test.name, checkout.declared_in(path))] or found
        # A project is usually named after its folder.
        found = [path for path in found if f"/{test.label}/" in f"/{path}"] or found
    return found


def placed(test: Spelling, runner: Runner, checkout: Checkout) -> Spelling:
    found = files_of(test, runner, checkout)
    if len(found) == 1:
        return _in_file(test, found[0], runner, checkout)
    if len(roots := {runner.root_of(test, path, checkout) for path in found}) == 1 and not test.root:
        test = test._replace(root=roots.pop())
    believed = from_top(test.file, test.root or checkout.test_root) if test.file else ""
    is_from_root = bool(believed) and runner.names_files_from_root
    is_folder = "." not in believed.rpartition("/")[2]
    is_real = is_from_root and not is_folder and not checkout.lacks(believed)
    test = test._replace(path=believed if is_real else "", near=believed or runner.guess_file(test, checkout))
    # Without a root, a relative path may start in any folder.
    if is_from_root and (test.root or is_absolute(test.file)) and runner.is_named_by_file(test):
        return _anchored(test, believed)
    return test._replace(name=test.name._replace(folder=file_parts(test.root))) if test.root else test


def _in_file(test: Spelling, path: str, runner: Runner, checkout: Checkout) -> Spelling:
    own_root = runner.root_of(test, path, checkout)
    # A build tool is told from the top to test all its projects, and each of those has its own tests.
    is_by_file = runner.is_named_by_file(test._replace(path=path))
    root = test.root if test.root and is_by_file and is_inside(path, test.root) else own_root or test.root
    test = test._replace(path=path, near=path, root=root)
    if is_by_file:
        return _anchored(runner.in_known_file(test), path)
    return test._replace(name=test.name._replace(folder=file_parts(root)))


def _anchored(test: Spelling, path: str) -> Spelling:
    return test._replace(name=test.name._replace(module=file_parts(path)), is_anchored=True)
