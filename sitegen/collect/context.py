"""What every collector works with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec import structs

from sitegen.collect.reports import configured_root, possible_roots
from sitegen.config import Config, Convention
from sitegen.config.schema import SignatureSettings
from sitegen.conventions.platforms import platform_of_job
from sitegen.feedback import Feedback
from sitegen.model import CLOCK_SKEW, FailedAttempts, Problem, Results
from sitegen.runners import Checkout, TestKey, spelled
from sitegen.runners.names import TOP
from sitegen.signatures import Analyser
from sitegen.signatures.sketch import sketch
from sitegen.store import Store
from sitegen.store.recording import MAX_SKETCHES, Recorder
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
    _sketches: dict[TestKey | None, set[str]] = field(default_factory=lambda: defaultdict(set), init=False)

    def recorder(self) -> Recorder:
        return self.store.recorder(self.now, self.config.history.samples, self.signature_ids)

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
        """Return the results with their folder. `names`: of the report or log, its artifact and its job."""
        root = configured_root(self.config.roots, names)
        if not root and results.root != TOP:  # the gate has recorded it
            root = results.root
        if not root and (results.order or results.failed) and self.checkout().paths:
            roots = possible_roots(results, self.checkout(), names)
            if len(roots) > 1 and TOP not in roots and results.order:
                self.feedback.note(
                    f"The tests of {names[0]} exist in each of {listing(roots[:5])}. "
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
        """Drop old history. Age is measured from the newest result, so a clock that runs ahead deletes nothing.

        An import without a date has the clock's, and so does not count on its first day.
        """
        imports_until = self.now if by_todays_imports else self.now - CLOCK_SKEW
        newest = self.store.history.newest(self.now, imports_until)
        self.store.prune(self.now, newest, timedelta(days=self.config.history.retention_days))

    def with_sketches(self, results: Results) -> Results:
        """Return the results ready to be recorded. It needs no store, so another core can do it."""
        has_own_rules = self.config.signatures != SignatureSettings()  # which may go by any number
        failed = []
        for failure in results.failed:
            own, known = "" if has_own_rules else sketch(failure.text), self._sketches[failure.test]
            if own and len(known) < MAX_SKETCHES:
                known.add(own)
            # The recorder would come to need them, and it has only one core.
            ids = self.signature_ids(failure) if failure.text and own not in known else ""
            failed.append(structs.replace(failure, sketch=own, signature_ids=ids))
        return structs.replace(results, failed=failed)

    def signature_ids(self, failure: FailedAttempts) -> str:
        analysis = self.analyser.analyse(failure.text, spelled(failure.test) if failure.test else "")
        return " ".join(signature.id for signature in analysis.signatures)
