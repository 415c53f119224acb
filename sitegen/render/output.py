"""The output folder. It changes only once everything has rendered, and only in files that sitegen wrote."""

# Over 30,000 files, pathlib costs more than the disk does.
# ruff: noqa: PTH103, PTH105, PTH116, PTH120, PTH123

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from sitegen.errors import SitegenError
from sitegen.text import plural

MANIFEST = ".sitegen-manifest.json"
WARN_AT_FILES = 45_000
WARN_AT_BYTES = 700 << 20

_STAGING = ".sitegen-staging"
_UNKNOWN = ""  # the digest of a file that is about to change

File = tuple[str, str | bytes]  # its path in the site, and its content


class Written(NamedTuple):
    files: int
    size: int

    def warning(self) -> str | None:
        if self.files <= WARN_AT_FILES and self.size <= WARN_AT_BYTES:
            return None
        return (
            f"The site has {self.files:,} files and {self.size >> 20:,} MB. GitHub Pages takes at most 1 GB, and "
            "deployments of 57,000 files have run into its ten-minute limit. A shorter history.retention_days helps."
        )


def write_site(out: Path, files: Iterable[File]) -> Written:
    if out.exists() and not out.is_dir():
        raise SitegenError(f"{out} is a file, not a folder. Name another with --out.")
    existed, staging = out.exists(), out / _STAGING
    try:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        return _update(out, staging, files)
    except OSError as error:
        raise SitegenError(f"Cannot write the site to {out}: {error.strerror}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                out.rmdir()  # works only if the build failed and left it empty


def _update(out: Path, staging: Path, files: Iterable[File]) -> Written:
    old = _read_manifest(out)
    new: dict[str, str] = {}
    changed: list[str] = []
    size = 0
    for path, content in files:
        data = content.encode() if isinstance(content, str) else content
        if path in new:
            raise SitegenError(f"Two pages want the address {path}. Rename the one under content/.")
        new[path] = hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16]
        size += len(data)
        if old.get(path) != new[path] or _size_of(f"{out}/{path}") != len(data):
            with open(f"{staging}/{len(changed)}", "wb") as file:
                file.write(data)
            changed.append(path)
    _refuse_to_overwrite(out, staging, {path: n for n, path in enumerate(changed) if path not in old})

    # Claim the new files first, so that a build killed halfway leaves none that look like a stranger's.
    _write_manifest(out, staging, old | dict.fromkeys(changed, _UNKNOWN))
    for number, path in enumerate(changed):
        _move(f"{staging}/{number}", f"{out}/{path}")
    for path in old.keys() - new.keys():
        _remove(out, path)
    _write_manifest(out, staging, new)
    return Written(len(new), size)


def _refuse_to_overwrite(out: Path, staging: Path, unclaimed: dict[str, int]) -> None:
    def is_in_the_way(path: str) -> bool:
        try:
            with open(f"{out}/{path}", "rb") as file:
                return file.read() != (staging / str(unclaimed[path])).read_bytes()
        except FileNotFoundError:
            return False
        except (IsADirectoryError, NotADirectoryError):
            return True

    if taken := sorted(filter(is_in_the_way, unclaimed)):
        raise SitegenError(
            f"{out} has {plural(len(taken), 'file')} in the way that sitegen did not write, such as "
            f"{taken[0]}. Nothing was changed. Name another folder with --out."
        )


def _move(source: str, target: str) -> None:
    try:
        os.replace(source, target)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)


def _size_of(path: str) -> int | None:
    try:
        return os.stat(path).st_size
    except OSError:
        return None


def _remove(out: Path, path: str) -> None:
    if not (out / path).parent.resolve().is_relative_to(out.resolve()):
        return
    with suppress(OSError):  # it stops at the first folder that still holds something
        (out / path).unlink(missing_ok=True)
        for folder in PurePosixPath(path).parents[:-1]:
            (out / folder).rmdir()


def _read_manifest(out: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((out / MANIFEST).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def _write_manifest(out: Path, staging: Path, digests: dict[str, str]) -> None:
    (staging / MANIFEST).write_bytes(msgspec.json.encode(digests, order="sorted"))
    (staging / MANIFEST).replace(out / MANIFEST)
