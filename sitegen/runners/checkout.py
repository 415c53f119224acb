"""The repository's files, as far as they are known, and paths as runners write them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_SCHEME = re.compile(r"^(?:file://|webpack://[^/]*/)")
_LINE = re.compile(r"(?::\d+){1,2}$")
# GitHub's runners check a repository out into a folder of its name, inside another one.
_WORKSPACE = re.compile(r"/(?:_{0,2}work|__w|a)/([^/]+)/\1/|^/github/workspace/")


@lru_cache(maxsize=4096)
def plain_path(path: str) -> str:
    """Return the path with forward slashes, and without `file://`, `webpack://name/`, `./` or a line number."""
    return _tidy(_LINE.sub("", _SCHEME.sub("", path).replace("\\", "/")))


def _tidy(path: str) -> str:
    tidy = posixpath.normpath(path)
    return "" if tidy == "." else tidy


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def joined(root: str, path: str) -> str:
    return _tidy(posixpath.join(root, path))


def is_inside(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


@lru_cache(maxsize=4096)
def from_top(file: str, root: str) -> str:
    """Return a runner's file from the top of the repository, or an empty string if its path alone does not tell."""
    if not is_absolute(file):
        path = file if is_inside(file, root) else joined(root, file)
        return "" if path.startswith("../") else path
    if workspace := _WORKSPACE.search(file):
        return file[workspace.end() :]
    _, found, below = file.rpartition(f"/{root}/")
    return f"{root}/{below}" if root and found else ""


class Checkout:
    """The repository's files. Without paths, nothing can be looked up and nothing is known to be missing."""

    def __init__(
        self,
        paths: Collection[str] = frozenset(),
        declared: Callable[[str], frozenset[str] | None] = lambda path: None,
        *,
        repository: str = "",
        test_root: str = "",
    ) -> None:
        """Index the paths. `declared` returns the names that a test file or a manifest declares."""
        self.paths, self.repository, self.test_root = paths, repository, test_root.strip("/")
        self._declared = declared
        # For each name of a file that has been asked for.
        self._by_ending: dict[str, dict[str, list[str]]] = {}

    def lacks(self, path: str) -> bool:
        return bool(self.paths) and path not in self.paths

    def declared_in(self, path: str) -> frozenset[str]:
        return self._declared(path) or frozenset()

    def declaring(self, name: str) -> list[str]:
        return self._by_declared.get(name, [])

    def matching(self, file: str, root: str = "") -> list[str]:
        """Return the files that a runner or a person may mean by this one."""
        for path in (joined(root or self.test_root, file), from_top(file, root)):
            if path in self.paths:
                return [path]
        if is_absolute(file):
            return [path for path in _endings(file) if path in self.paths and is_inside(path, root)][:1]
        return self.ending_in(re.sub(r"^(?:\.\./)+", "", file), root)

    def ending_in(self, file: str, root: str = "") -> list[str]:
        name = posixpath.basename(file)
        if name not in self._by_ending:
            self._by_ending[name] = defaultdict(list)
            for path in self._by_name.get(name, ()):
                for ending in (path, *_endings(path)):
                    self._by_ending[name][ending].append(path)
        return [path for path in self._by_ending[name].get(file, ()) if is_inside(path, root)]

    def with_stem(self, stem: str) -> list[str]:
        """Return the files that have this name before their extension."""
        return self._by_stem.get(stem, [])

    def folders_called(self, name: str) -> list[str]:
        return self._folders.get(name, [])

    def folder_at(self, absolute: str) -> str:
        """Return the folder that another machine's path ends in, or nothing."""
        called = self.folders_called(posixpath.basename(absolute))
        return next((folder for folder in _endings(absolute) if folder in called), "")

    def nearest(self, path: str, *names: str) -> str | None:
        """Return the closest folder above the path that holds a file with one of these names."""
        while path:
            path = posixpath.dirname(path)
            if any(posixpath.join(path, name) in self.paths for name in names):
                return path
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in sorted(self.paths):
            by_name[posixpath.basename(path)].append(path)
        return by_name

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = defaultdict(list)
        for name, paths in self._by_name.items():
            by_stem[posixpath.splitext(name)[0]] += paths
        return by_stem

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        parents = set(map(posixpath.dirname, self.paths))
        every = {parent[: slash.start()] for parent in parents for slash in re.finditer("/|$", parent)}
        by_name = defaultdict(list)
        for folder in sorted(every - {""}):
            by_name[posixpath.basename(folder)].append(folder)
        return by_name

    @cached_property
    def _by_declared(self) -> dict[str, list[str]]:
        by_declared = defaultdict(list)
        for path in sorted(self.paths):
            for name in self.declared_in(path):
                by_declared[name].append(path)
        return by_declared


def _endings(path: str) -> Iterator[str]:
    """Yield the path's suffixes, the longest first."""
    while "/" in path:
        path = path.partition("/")[2]
        yield path
