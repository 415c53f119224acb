"""What a run of tests leaves behind: files in the checkout, and processes."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from sitegen.core.disabled import IN_EXPERIMENT
from sitegen.git import git


def end_processes(mark: str, earlier: set[int]) -> None:
    """Kill the processes that bear the mark. None of the `earlier` ones can."""
    for pid in set(psutil.pids()) - earlier:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.environ().get(IN_EXPERIMENT) == mark:
                process.kill()


class Sweeper:
    """Takes new files out of the checkout, so that each run starts alike.

    It deletes nothing but caches. Other files are moved, since a person may have saved one meanwhile.
    """

    def __init__(self, top: Path) -> None:
        self._top = top
        self._names: dict[str, set[str]] = {}  # by folder
        self._changed_at: dict[str, int] = {}
        self._staying: set[Path] = set()
        self.moved: set[str] = set()
        self.moved_to: Path | None = None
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

    def between_runs(self) -> None:
        """Move what is new. Caches and folders that git ignores stay, since they may take long to build."""
        for path in self._new_paths():
            if _is_cache(path) or (path.is_dir() and git("check-ignore", "--", str(path), cwd=self._top)):
                self._staying.add(path)
            else:
                self._move(path)

    def finish(self) -> None:
        self._changed_at.clear()  # Ctrl-C may have stopped a sweep that had already noted its folders
        self.between_runs()
        for path in self._staying:
            if not _is_cache(path):
                self._move(path)
            elif path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def _new_paths(self) -> list[Path]:
        new = []
        for folder, names in self._names.items():
            with suppress(OSError):
                changed_at = os.stat(folder).st_mtime_ns  # noqa: PTH116 - this runs for every folder, every time
                if changed_at != self._changed_at.get(folder):
                    self._changed_at[folder] = changed_at
                    new += [path for path in Path(folder).iterdir() if path.name not in names]
        return [path for path in new if path not in self._staying]

    def _move(self, path: Path) -> None:
        if not os.path.lexists(path) or git(
            "--literal-pathspecs", "ls-files", "--", str(path), cwd=self._top
        ):
            return  # someone has changed branches
        self.moved_to = self.moved_to or Path(tempfile.mkdtemp(prefix="sitegen-files-"))
        name = path.relative_to(self._top)
        # A folder for each time, so that no version replaces another.
        target = Path(tempfile.mkdtemp(dir=self.moved_to)) if str(name) in self.moved else self.moved_to
        with suppress(OSError):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target / name)
            self.moved.add(str(name))


def _is_cache(path: Path) -> bool:
    is_bytecode = "__pycache__" in path.parts[-2:]
    return is_bytecode or ((path / "CACHEDIR.TAG").is_file() and not (path / "pyvenv.cfg").exists())
