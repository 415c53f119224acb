"""The step of a CI log that failed. What earlier steps got past, and what runs after it, is not the reason."""

import re

from sitegen.signatures.cleaning import Cleaned

# How Travis, GitLab, CircleCI, Buildkite and Jenkins say that a step failed. A command may span lines.
STEP_END = re.compile(
    r'" (?:failed and )?exited with [1-9]\d*(?:\.| during )|ERROR: Job failed: |Exited with code exit status [1-9]'
    r"|Error: The command exited with status [1-9]|ERROR: script returned exit code [1-9]"
)
STEP_END_WORDS = ("xited with ", "ERROR: Job failed", "returned exit code")

_COMMAND_LINES = 40
# GitLab does these before it says that the job failed.
_AFTERWARDS = ("Running after_script", "Uploading artifacts for failed job", "Cleaning up project directory")


def failed_step(cleaned: Cleaned) -> range | None:
    """The rows of its output. None: the text is no such log. GitHub's steps are cut out when their log is read."""
    end = next((row for row, _ in cleaned.find(STEP_END.search, *STEP_END_WORDS)), None)
    if end is None:
        return None
    lines = cleaned.lines
    notices = (row for row in range(end, max(end - _COMMAND_LINES, -1), -1) if 'The command "' in lines[row])
    end = next(notices, end)
    tidying = (row for row in range(max(end - _COMMAND_LINES, 0), end) if lines[row].startswith(_AFTERWARDS))
    end = next(tidying, end)
    start = next((row for row in reversed(range(end)) if _starts_a_step(lines[row])), -1)
    # A step that printed nothing may have tripped over what the one before it said.
    has_output = any(line.strip() for line in lines[start + 1 : end])
    return range(start + 1 if has_output else 0, end)


def _starts_a_step(line: str) -> bool:
    return line.startswith("$ ") or line.endswith('" exited with 0.')
