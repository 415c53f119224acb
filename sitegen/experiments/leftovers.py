"""What a run of tests leaves behind: files in the checkout, and processes."""

import os
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil

from sitegen.core.disabled import IN_EXPERIMENT
from sitegen.git import git

_HABIT = 3  # runs that must have left a file, for it to be the tests'


def end_processes(mark: str, earlier: set[int]) -> None:
    """Kill the processes that bear the mark. None of the `earlier` ones can."""
    for pid in set(psutil.pids()) - earlier:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.environ().get(IN_EXPERIMENT) == mark:
                process.kill()


class Swept(NamedTuple):
    returned: list[str]  # to the checkout
    kept: list[str]  # in the folder: the tests' files, and earlier versions of the others
    folder: Path | None


class Sweeper:
    """Takes new files out of the checkout, so that each run starts alike.

    A person may have saved one meanwhile. So each goes back at the end, unless the runs kept on making it.
    """

    def __init__(self, top: Path) -> None:
        self._top = top
        self._names: dict[str, set[str]] = {}  # by folder
        self._changed_at: dict[str, int] = {}
        self._staying: set[Path] = set()
        self._left_by: dict[str, list[list[Path]]] = defaultdict(list)  # for each script, by each of its runs
        self._versions: dict[Path, list[Path]] = defaultdict(list)  # where they are now, oldest first
        self._aside: Path | None = None
        ignored = git("ls-files", "-zoi", "--exclude-standard", "--directory", cwd=top).split("\0")
        of_tools = {top / name for name in ignored if name.endswith("/")}
        shared = {Path.home(), *Path.home().parents, Path(tempfile.gettempdir()).resolve()}
        for folder, folders, files in os.walk(top):
            name = Path(folder).name
            is_built = Path(folder) in of_tools or "CACHEDIR.TAG" in files or "pyvenv.cfg" in files
            # A build would break if half of it were taken away, and other programs write to shared folders.
            is_left_alone = Path(folder) in shared or name in (".git", ".sitegen")
            if name in ("__pycache__", "node_modules") or not (is_built or is_left_alone):
                self._names[folder] = {*folders, *files}
            if is_built or is_left_alone or name == "node_modules":
                folders.clear()

    def after_run(self, script: str) -> None:
        self._left_by[script].append(self._sweep())

    def is_in_doubt(self, script: str) -> bool:
        """Return whether another run of the script would help to tell whose files its last one left."""
        runs = self._left_by[script]
        return bool(runs[-1]) and len(runs) < _HABIT and not self._made_by_tests().issuperset(runs[-1])

    def finish(self) -> Swept:
        self._changed_at.clear()  # Ctrl-C may have stopped a sweep that had already noted its folders
        self._sweep()
        for path in filter(_is_cache, self._staying):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
        returned = self._versions.keys() - self._made_by_tests()
        for path in returned:
            for version in reversed(self._versions[path]):
                _put_back(version, path)
        kept = [path for path, versions in self._versions.items() if any(map(os.path.lexists, versions))]
        folder = None
        if self._aside and kept:
            folder = Path(tempfile.gettempdir(), self._aside.name)
            shutil.move(self._aside, folder)
        elif self._aside:
            shutil.rmtree(self._aside)
        return Swept(self._named(returned), self._named(kept), folder)

    def _named(self, paths: Iterable[Path]) -> list[str]:
        return sorted(str(path.relative_to(self._top)) for path in paths)

    def _sweep(self) -> list[Path]:
        """Set aside what is new, and return it. Caches and ignored folders stay: they may take long to build."""
        new = []
        for path in self._new_paths():
            if _is_cache(path) or (path.is_dir() and git("check-ignore", "--", str(path), cwd=self._top)):
                self._staying.add(path)
            elif self._set_aside(path):
                new.append(path)
        return new

    def _made_by_tests(self) -> set[Path]:
        """Return what most runs left, of one script or of all. A person does not save in step with them."""
        habits: set[object] = set()
        for runs in (*self._left_by.values(), list(chain(*self._left_by.values()))):
            counts = Counter(kind for left in runs for kind in set(map(self._kind_of, left)))
            habits.update(kind for kind, count in counts.items() if count >= max(_HABIT, len(runs) / 2))
        return {path for path in self._versions if self._kind_of(path) in habits}

    def _kind_of(self, path: Path) -> object:
        """Return the path or, if it came only once, what it would share with other random names."""
        if len(self._versions[path]) > 1:
            return path
        return path.parent, path.suffix, len(path.name)

    def _new_paths(self) -> list[Path]:
        new = []
        for folder, names in self._names.items():
            with suppress(OSError):
                changed_at = os.stat(folder).st_mtime_ns  # noqa: PTH116 - this runs for every folder, every time
                if changed_at != self._changed_at.get(folder):
                    self._changed_at[folder] = changed_at
                    new += [path for path in Path(folder).iterdir() if path.name not in names]
        return [path for path in new if path not in self._staying]

    def _set_aside(self, path: Path) -> bool:
        if not os.path.lexists(path) or git(
            "--literal-pathspecs", "ls-files", "--", str(path), cwd=self._top
        ):
            return False  # someone has changed branches
        with suppress(OSError):
            if not self._aside:
                # On the checkout's own disk, a file that is still being written stays whole, and outlasts a crash.
                git_folder = git("rev-parse", "--absolute-git-dir", cwd=self._top)
                parent = git_folder if os.access(git_folder, os.W_OK) else None
                self._aside = Path(tempfile.mkdtemp(prefix="sitegen-files-", dir=parent))
            # A folder for each time, so that no version replaces another.
            folder = Path(tempfile.mkdtemp(dir=self._aside)) if path in self._versions else self._aside
            version = folder / path.relative_to(self._top)
            version.parent.mkdir(parents=True, exist_ok=True)
            self._versions[path].append(version)  # first, or Ctrl-C could lose track of it
            shutil.move(path, version)
            return True
        return False


def _put_back(version: Path, path: Path) -> None:
    """Move a file or a folder back, as far as that replaces nothing."""
    with suppress(OSError):
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(version, path)
        elif all(each.is_dir() and not each.is_symlink() for each in (version, path)):
            for child in list(version.iterdir()):
                _put_back(child, path / child.name)
            version.rmdir()


def _is_cache(path: Path) -> bool:
    is_bytecode = "__pycache__" in path.parts[-2:]
    return is_bytecode or ((path / "CACHEDIR.TAG").is_file() and not (path / "pyvenv.cfg").exists())
