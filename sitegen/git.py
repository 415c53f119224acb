"""What git says of a checkout. Standard library only, since the pytest plugin uses it."""

import subprocess
from pathlib import Path


def top_of(folder: Path) -> Path:
    """The top of the repository that holds it. Outside any, the folder itself."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def known_to_git(top: Path, *git_options: str) -> set[str]:
    """Its files, without what git ignores, such as a build's output. Empty for a folder that is no repository."""
    command = ["git", *git_options, "ls-files", "-zco", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=top, capture_output=True, check=False).stdout
    except OSError:
        return set()
    return {path for path in listed.decode(errors="replace").split("\0") if path}
