"""Gradle. No variable names an init script, so ours lies in the Gradle user home while the command runs."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from sitegen.gate.hooks.base import INJECTED, Hook, Setting

_SCRIPT = INJECTED / "gradle/sitegen-gate.gradle"


class Gradle(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if not setting.has_file(".gradle", ".gradle.kts"):
            return
        with suppress(OSError):
            self._install(_user_home(setting.environment) / "init.d")
            setting.environment["SITEGEN_GRADLE"] = "1"

    def _install(self, folder: Path) -> None:
        """Gradle's caches depend on the script's name, so gates that run at once share it. Each leaves a claim."""
        folder.mkdir(parents=True, exist_ok=True)
        claim = folder / f"{self.setting.folder.name}.claim"
        self.setting.clean_up.callback(_release, claim)
        claim.touch()
        draft = claim.with_suffix(".draft")
        draft.write_bytes(_SCRIPT.read_bytes())
        draft.replace(folder / _SCRIPT.name)


def _release(claim: Path) -> None:
    with suppress(OSError):
        claim.unlink()
        if not any(claim.parent.glob("sitegen-gate-*.claim")):
            claim.with_name(_SCRIPT.name).unlink()
            claim.parent.rmdir()


def _user_home(environment: dict[str, str]) -> Path:
    if chosen := environment.get("GRADLE_USER_HOME"):
        return Path(chosen).absolute()
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):  # Java goes by the account, and a container's $HOME may differ
            return Path(pwd.getpwuid(os.getuid()).pw_dir, ".gradle")
    return Path.home() / ".gradle"
