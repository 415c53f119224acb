"""Where in the repository a run took place. Its reports do not say, and namesakes depend on it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from sitegen.client.site import DisabledTest
from sitegen.git import known_to_git, top_of
from sitegen.runners import Checkout, Runner, Spelling
from sitegen.runners.checkout import from_top, is_absolute, is_inside
from sitegen.runners.names import TOP


class Whereabouts:
    def __init__(self, root: str | None, command: Sequence[str]) -> None:
        """`root`: the folder that the runner ran in, if the user has said so."""
        self._here = Path.cwd()
        # pytest takes its own folder from its arguments, and npm from a prefix.
        named = (
            word for before, word in pairwise(command) if before in ("--prefix", "-C") or before[:2] != "--"
        )
        self._named = [self._here / word for word in named if "/" in word.strip("/") or word.isidentifier()]
        self.top = top_of(self._here)
        self.is_told = root is not None
        self._root = self._from_top(self._here) if root is None else root
        if self._root == TOP:
            self._root = ""

    def read(self, name: str) -> str:
        for folder in (self.top / self._root, self._here):
            with suppress(OSError):
                return (folder / name).read_text("utf-8", "replace")
        return ""

    def has(self, path: str) -> bool:
        with suppress(OSError, ValueError):
            return (self.top / path).is_file()
        return False

    def path_of(self, test: Spelling, runner: Runner, report: Path) -> str:
        """Its file from the top, or else as an absolute path. Empty if nothing tells."""
        if not test.file or not runner.names_files_from_root:
            return ""
        if is_absolute(test.file):
            return self._from_top(Path(test.file)) or from_top(test.file, self._root) or test.file
        if self.is_told:
            return from_top(test.file, self._root)
        candidates = (self._from_top(folder / test.file) for folder in self._around(report))
        return next(filter(self.has, candidates), "")

    def may_be(self, path: str, known: str) -> bool:
        """Whether they are one file, though the site or this run lacks the start of its path."""
        return not (self.is_told or self.has(known)) and (self.top / path).as_posix().endswith(f"/{known}")

    def is_home_of(self, test: DisabledTest, runner: Runner, report: Path) -> bool:
        """For a test whose file does not settle it."""
        root, is_in_checkout = test.root or "", bool(test.path and self.has(test.path))
        if not (is_inside(f"{root}/", self._root) or is_inside(f"{self._root}/", root)):
            return False
        if runner.has_full_names or (self.is_told and root == self._root):
            return True
        if self.is_told and not root:
            return not test.in_reports
        if root and self._is_around(root, report):
            return True
        if not (test.path and is_in_checkout and self._checkout.paths):
            return not root
        below = test.path.removeprefix(f"{root}/")
        rivals = [
            path.removesuffix(f"/{below}") for path in self._checkout.ending_in(below) if path != test.path
        ]
        return not rivals if root else not any(self._is_around(rival, report) for rival in rivals)

    def _is_around(self, root: str, report: Path) -> bool:
        return any(folder.as_posix().endswith(f"/{root}") for folder in self._around(report))

    def _around(self, report: Path) -> list[Path]:
        """The folders of the checkout that hold the report, the command or what it names, the deepest first."""
        folders = {self._here, *self._here.parents, *report.resolve().parents}
        folders.update(folder for path in self._named for folder in (path, *path.parents))
        inside = (folder for folder in folders if folder.is_relative_to(self.top))
        return sorted(inside, key=lambda folder: (len(folder.parts), folder == self._here), reverse=True)

    def _from_top(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else ""

    @cached_property
    def _checkout(self) -> Checkout:
        return Checkout(known_to_git(self.top))
