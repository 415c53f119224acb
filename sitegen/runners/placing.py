"""Where in the repository a test is. A path is real, or absent: with a checkout, nothing is taken on trust."""

import unicodedata

from sitegen.core.tests import SUITE_SETUP, Place, TestId
from sitegen.runners.base import Runner
from sitegen.runners.checkout import Checkout, from_top, is_absolute, is_inside, plain_path
from sitegen.runners.names import SOME_FILE, TOP, UNNAMED, Spelling, TestKey, file_parts, path_parts


def as_written(key: TestKey, runner: Runner) -> Spelling:
    """Return all that the key alone says of a test."""
    if not (key.suite.isascii() and key.name.isascii() and key.file.isascii()):
        suite, name, file = (unicodedata.normalize("NFC", part) for part in key[:3])
        key = key._replace(suite=suite, name=name, file=file)
    if key.name == UNNAMED:  # what has no name of its own stands for its suite
        key = key._replace(name=SUITE_SETUP)
    read = runner.read(key._replace(file=plain_path(key.file)) if key.file else key)
    name, suite, (module, *_, alias), *_ = read.id
    root = "" if key.root == TOP else key.root
    place = Place(module, _folders(root, runner), False, runner.has_import_paths, alias)
    test = TestId(name, suite, place, runner.language, runner.wider_names(name))
    return Spelling(test, read.suite, plain_path(read.file), runner.id, root, label=read.label)


def files_of(test: Spelling, runner: Runner, checkout: Checkout) -> list[str]:
    """Return the files of the checkout that may hold the test."""
    found = runner.find_files(test, checkout) if checkout.paths else []
    if len(found) > 1:
        found = [path for path in found if runner.declares(test.id, checkout.declared_in(path))] or found
        # A project is usually named after its folder.
        found = [path for path in found if f"/{test.label}/" in f"/{path}"] or found
    return found


def placed(test: Spelling, runner: Runner, checkout: Checkout) -> Spelling:
    if test.file.endswith(SOME_FILE):
        return _in_folder(test, runner, checkout)
    found = files_of(test, runner, checkout)
    if len(found) == 1:
        return in_file(test, found[0], runner, checkout)
    if len(roots := {runner.root_of(test, path, checkout) for path in found}) == 1 and not test.root:
        test = test._replace(root=roots.pop())
    believed = from_top(test.file, test.root or checkout.test_root) if test.file else ""
    is_from_root = bool(believed) and runner.names_files_from_root
    is_folder = "." not in believed.rpartition("/")[2]
    is_real = is_from_root and not is_folder and not checkout.lacks(believed)
    test = test._replace(path=believed if is_real else "", near=believed or runner.guess_file(test, checkout))
    # Without a root, a relative path may start in any folder.
    if is_from_root and (test.root or is_absolute(test.file)) and runner.is_named_by_file(test):
        return _anchored(test, believed, runner)
    return _in_its_root(test, runner) if test.root else test


def in_file(test: Spelling, path: str, runner: Runner, checkout: Checkout) -> Spelling:
    own_root = runner.root_of(test, path, checkout)
    # A build tool is told from the top to test all its projects, and each of those has its own tests.
    is_by_file = runner.is_named_by_file(test._replace(path=path))
    root = test.root if test.root and is_by_file and is_inside(path, test.root) else own_root or test.root
    test = test._replace(path=path, near=path, root=root)
    return _anchored(test, path, runner) if is_by_file else _in_its_root(test, runner)


def _in_folder(test: Spelling, runner: Runner, checkout: Checkout) -> Spelling:
    """Return a test whose report names only its folder. That tells it from namesakes, if it is in the repository."""
    near = from_top(test.file, test.root)
    if not near and (folder := checkout.folder_at(test.file.removesuffix(SOME_FILE))):
        near = folder + SOME_FILE
    if near:
        return _anchored(test._replace(near=near), near, runner)
    return _in_its_root(test._replace(near=runner.guess_file(test, checkout)), runner)


def _anchored(test: Spelling, path: str, runner: Runner) -> Spelling:
    root = test.root if is_inside(path, test.root) else ""
    module = file_parts(path.removeprefix(f"{root}/"))
    place = test.id.place._replace(module=module, root=_folders(root, runner), is_anchored=True)
    return test._replace(id=test.id._replace(place=place))


def _in_its_root(test: Spelling, runner: Runner) -> Spelling:
    place = test.id.place._replace(root=_folders(test.root, runner))
    return test._replace(id=test.id._replace(place=place))


def _folders(root: str, runner: Runner) -> tuple[str, ...]:
    return path_parts(root) if runner.has_import_paths else file_parts(root)
