"""What every collector works with."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import BufferedIOBase
from typing import IO, cast

from msgspec import structs

from sitegen.collect.roots import configured_root, possible_roots
from sitegen.config import Config, Convention
from sitegen.conventions.platforms import platform_of_job
from sitegen.feedback import Feedback
from sitegen.model import CLOCK_SKEW, Problem, Results
from sitegen.runners import Checkout, spelled
from sitegen.runners.names import TOP
from sitegen.signatures import Analyser
from sitegen.store import Store
from sitegen.store.recording import Recorder
from sitegen.text import listing


@dataclass(frozen=True)
class Context:
    store: Store
    config: Config
    convention: Convention
    analyser: Analyser
    feedback: Feedback
    now: datetime
    checkout: Callable[[], Checkout] = Checkout  # slow to scan, and seldom needed

    def recorder(self) -> Recorder:
        return self.store.recorder(self.now, self.config.history.samples)

    @contextmanager
    def recording(self, recorder: Recorder) -> Iterator[None]:
        try:
            with self.store.transaction():
                yield
                recorder.flush()
        except BaseException:
            recorder.forget()
            raise

    def platform_of(self, names: Iterable[str]) -> str:
        return platform_of_job(names, self.config.platforms, self.convention.job_platforms)

    def with_root(self, results: Results, names: Sequence[str]) -> Results:
        """`names`: of the report or log, its artifact and its job."""
        root = configured_root(self.config.roots, names)
        if not root and self.config.source and (results.order or results.failed):
            roots = possible_roots(results, self.checkout(), names)
            if len(roots) > 1 and TOP not in roots and results.order:
                self.feedback.note(
                    f"The tests of {names[0]} are in {listing(roots[:5])} alike. "
                    "Say which folder ran them with --root, or with `roots` in sitegen.yml."
                )
            root = roots[0] if len(roots) == 1 else None
        return structs.replace(results, root=root or TOP)

    def is_rerun(self, *names: str) -> bool:
        return any(self.config.actions.rerun_jobs.search(name) for name in names)

    def reject(self, source: str, reason: str, url: str = "", shown_as: str = "") -> None:
        """Say on stderr and on the status page that something could not be read."""
        self.feedback.warn(f"Skipped {source}: {reason}")
        self.store.note_problem(Problem(shown_as or source, reason, self.now, url))

    def prune(self, *, by_todays_imports: bool = False) -> None:
        """Age is measured from the newest result, so that a clock which runs ahead deletes nothing.

        An import without a date has the clock's, and so does not count on its first day.
        """
        imports_until = self.now if by_todays_imports else self.now - CLOCK_SKEW
        newest = self.store.history.newest(self.now, imports_until)
        self.store.prune(self.now, newest, timedelta(days=self.config.history.retention_days))

    def with_likeness(self, results: Results) -> Results:
        """Ready to be recorded. This is the slow part of reading a report, and needs no store."""
        failed = []
        for failure in results.failed:
            likeness = failure.likeness
            if failure.text:
                analysis = self.analyser.analyse(failure.text, spelled(failure.test) if failure.test else "")
                likeness = " ".join(signature.id for signature in analysis.signatures)
            failed.append(structs.replace(failure, likeness=likeness))
        return structs.replace(results, failed=failed)


def content_digest(file: IO[bytes]) -> bytes:
    """Leaves the file at its start."""
    checksum = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    file.seek(0)
    return checksum.digest()[:16]
