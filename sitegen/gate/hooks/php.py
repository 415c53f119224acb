"""PHPUnit, which allows no muting. PHP runs our `prepend.php` first, and that adds to PHPUnit's arguments."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from sitegen.errors import UnreadableError
from sitegen.gate import reports
from sitegen.gate.hooks.base import INJECTED, Hook, Setting
from sitegen.gate.journal import Case

_VARIABLE = "PHP_INI_SCAN_DIR"


class Php(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._folder = setting.folder / "php"
        if not setting.has_file(".php"):
            return
        self._folder.mkdir()
        if setting.left_out and setting.has_file(".phpt"):
            (self._folder / "has-phpt").touch()
        script = (INJECTED / "php/prepend.php").as_posix()
        (self._folder / "sitegen-gate.ini").write_text(f'auto_prepend_file = "{script}"\n', "utf-8")
        # An empty entry stands for PHP's usual folder, but an empty variable for none.
        given = setting.environment.get(_VARIABLE)
        folders = [] if given == "" else [given or ""]
        setting.environment[_VARIABLE] = os.pathsep.join([*folders, str(self._folder)])

    def cases(self) -> Iterator[Case]:
        for report in sorted(self._folder.glob("*.xml")):
            with suppress(
                UnreadableError, OSError
            ):  # PHPUnit died, and prepend.php has seen to the exit code
                root = Path(report.with_suffix(".root").read_text("utf-8"))
                yield from map(_from_root, reports.read(report).cases(root))


def _from_root(case: Case) -> Case:
    """Return the case with a file that is the same on every machine."""
    file, root = Path(case.test.file), case.test.root
    if not file.is_relative_to(root):
        return case
    return structs.replace(case, test=structs.replace(case.test, file=file.relative_to(root).as_posix()))
