"""The results of `reproduce --costliest`. Its job may not save the store, so it leaves them as artifacts."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import IO

import msgspec
from msgspec import structs

from sitegen.collect.archives import ZipWalk
from sitegen.collect.context import Context
from sitegen.errors import UnreadableError
from sitegen.github import NotFoundError
from sitegen.github import actions as api
from sitegen.model import Reproduction
from sitegen.store.runs import KnownRun

WORKFLOW_FILE, WORKFLOW_NAME = "sitegen-reproduce.yml", "sitegen reproduce"  # as `init` writes them

_ARTIFACT = "sitegen-reproductions"  # the start of its name
_MAX_BYTES = 5 << 20


def collect_reproductions(
    actions: api.ActionsReader, context: Context, run: KnownRun, artifacts: Iterable[api.Artifact]
) -> None:
    """Save those of a run on trunk. People paste their commands, so none may come from a pull request."""

    def keep(file: IO[bytes], label: str) -> None:
        save_reproductions(file, context, run.created_at, run.commit)

    def reject(label: str, error: UnreadableError) -> None:
        context.reject(f"run {run.id}, artifact {label}", str(error), run.url)

    for artifact in artifacts:
        if artifact.name.startswith(_ARTIFACT) and not artifact.expired:
            try:
                with suppress(NotFoundError), actions.download_artifact(artifact, _MAX_BYTES) as file:
                    ZipWalk((".json", ".jsonl"), keep, reject).walk(file, artifact.name)
            except UnreadableError as error:
                reject(artifact.name, error)


def save_reproductions(file: IO[bytes], context: Context, at: datetime, commit: str) -> None:
    """Save what `reproduce --json` printed, with the time and the commit of its run, which cannot be wrong."""
    for line in filter(bytes.strip, file.read(_MAX_BYTES).splitlines()):
        try:
            result = msgspec.json.decode(line, type=Reproduction)
        except msgspec.DecodeError as error:
            raise UnreadableError(f"it is not what `reproduce --json` prints ({error})") from None
        if result.url:
            context.store.save_reproduction(result.url, structs.replace(result, at=at, commit=commit))
