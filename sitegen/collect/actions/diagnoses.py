"""The diagnosing workflow may not save the store, so it leaves each result as an artifact."""

from contextlib import suppress
from typing import IO

import msgspec

from sitegen.collect.archives import ZipWalk
from sitegen.collect.context import Context
from sitegen.errors import UnreadableError
from sitegen.github import NotFoundError
from sitegen.github.actions import ActionsReader
from sitegen.model import Diagnosis, Repository

DIAGNOSIS_ARTIFACT = "sitegen-diagnosis"

_DIAGNOSES_A_SYNC = 30
_MAX_DIAGNOSIS_BYTES = 5 << 20


def collect_diagnoses(actions: ActionsReader, context: Context, repository: Repository) -> None:
    """The newest come first, and the rest wait for a later sync."""

    def keep(file: IO[bytes], _: str) -> None:
        with suppress(msgspec.DecodeError):
            context.store.save_diagnosis(msgspec.json.decode(file.read(_MAX_DIAGNOSIS_BYTES), type=Diagnosis))

    artifacts = actions.artifacts_named(DIAGNOSIS_ARTIFACT)
    saved = context.store.fact("diagnoses.artifacts_read", set[int])
    read = {artifact.id for artifact in artifacts}.intersection(saved.get() or ())
    unread = [artifact for artifact in artifacts if artifact.id not in read]
    for artifact in reversed(unread[:_DIAGNOSES_A_SYNC]):
        with suppress(NotFoundError, UnreadableError):
            # A pull request can upload an artifact of any name, but never from a workflow_run event.
            run = actions.run_of(artifact)
            if run and run.event == "workflow_run" and run.is_on_default_branch_of(repository):
                with actions.download_artifact(artifact, _MAX_DIAGNOSIS_BYTES) as file:
                    ZipWalk((".json",), keep).walk(file, artifact.name)
        read.add(artifact.id)
        saved.set(read)
