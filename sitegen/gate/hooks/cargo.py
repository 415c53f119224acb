"""`cargo test` and cargo-nextest. Both start each binary through the target's runner, which is shims/cargo.py."""

import os
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

from sitegen.gate.hooks.base import Hook, Setting
from sitegen.gate.shims.cargo import config_with_runner
from sitegen.git import git


class Cargo(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        environment, variable = setting.environment, f"CARGO_TARGET_{_host()}_RUNNER"
        if os.name != "posix" or not shutil.which("cargo", path=environment.get("PATH")):
            return
        if variable in environment or config_with_runner(self._folders(), variable):
            return
        # `Setting.shim` would import the journal, which takes longer than most tests.
        script = setting.folder / "cargo_shim.py"
        script.write_text(
            f"import pathlib, sys\nsys.path[:] = {sys.path!r}\nfrom sitegen.gate.shims.cargo import main\n"
            f"sys.exit(main(pathlib.Path(__file__).parent, {variable!r}, sys.argv[1:]))\n",
            "utf-8",
        )
        words = [sys.executable, "-I", "-S", str(script)]
        if " ".join(words).split() == words:  # cargo knows no quoting
            environment[variable] = " ".join(words)

    def _folders(self) -> list[Path]:
        """Return those that may hold a `.cargo`. The command can change into any of the checkout's."""
        top, here = self.setting.workspace.top, Path.cwd()
        configs = git(
            "ls-files", "-zco", "--exclude-standard", "*.cargo/config", "*.cargo/config.toml", cwd=top
        )
        return [here, *here.parents, *((top / path).parent.parent for path in configs.split("\0") if path)]


def _host() -> str:
    """Return this machine's target. To ask rustc is slow, and can make rustup download a toolchain."""
    machine = platform.machine().upper().replace("ARM64", "AARCH64")
    if sys.platform == "darwin":
        return f"{machine}_APPLE_DARWIN"
    library = "MUSL" if "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "") else "GNU"
    return f"{machine}_UNKNOWN_LINUX_{library}"
