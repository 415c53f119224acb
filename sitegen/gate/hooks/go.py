"""`go test`, and whatever runs it. GOFLAGS gives it an -exec, which is shims/go.py."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from sitegen.gate.hooks.base import Hook, Setting

_FLAGS = re.compile(r"^GOFLAGS=(.*)\n?", re.MULTILINE)
_OWN_EXEC = re.compile(r"""(?:^|[\s'"])--?exec=""")


class Go(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if os.name != "posix":
            return
        environment, file = setting.environment, _settings_file(setting.environment)
        settings = _text_of(file)
        own = environment.get("GOFLAGS") or "".join(_FLAGS.findall(settings)[-1:])
        words = setting.shim("sitegen.gate.shims.go")
        if _OWN_EXEC.search(own) or re.search("['\"]", "".join(words)):  # go's quoting has no escapes
            return
        flag = "'-exec={}'".format(" ".join(f'"{word}"' for word in words))
        if environment.get("GOFLAGS"):
            environment["GOFLAGS"] = f"{own} {flag}"
            return
        # Not the variable, if it can be helped: many a Makefile has `go build $(GOFLAGS)`, which refuses -exec.
        copy = setting.folder / "go.env"
        written = f"GOFLAGS={own} {flag}\n{_FLAGS.sub('', settings)}"
        copy.write_text(written, "utf-8", "surrogateescape")
        environment["GOENV"] = str(copy)
        setting.clean_up.callback(_keep_changes, copy, written, flag, file)


def _settings_file(environment: dict[str, str]) -> Path:
    """Return the file that `go env -w` writes."""
    if named := environment.get("GOENV"):
        return Path(os.devnull if named == "off" else named)
    home = Path(environment.get("HOME", "/"))
    if sys.platform == "darwin":
        return home / "Library/Application Support/go/env"
    return Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "go/env")


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""


def _keep_changes(copy: Path, written: str, flag: str, original: Path) -> None:
    """Let a `go env -w` in the command outlast it."""
    settings = _text_of(copy)
    if settings and settings != written:
        settings = settings.replace(f" {flag}", "").replace("GOFLAGS=\n", "")
        with suppress(OSError):
            original.parent.mkdir(parents=True, exist_ok=True)
            original.write_text(settings, "utf-8", "surrogateescape")
