"""Each test's errors: its failures, from CI and quoted in issues, by signature."""

from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import datetime
from itertools import chain

from msgspec import Struct, structs

from sitegen.conventions.parsing import Parsed
from sitegen.model import Job
from sitegen.report.catalogue import Test, TrackedIssue
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.thresholds import DAYS_UNTIL_OVER
from sitegen.report.evidence.trunk import Trunk
from sitegen.signatures import Analyser, Analysis, Signature


class Example(Struct, frozen=True):
    """The full text of one failure, and where it came from."""

    text: str
    analysis: Analysis
    at: datetime
    job: Job | None = None
    sample_id: int | None = None
    issue: TrackedIssue | None = None
    is_untrusted: bool = False


class SeenError(Struct, frozen=True):
    """One signature in one test."""

    test: Test
    signature: Signature
    is_primary: bool  # in some example it is the root error, not one beside it
    is_quoted: bool  # in an issue that someone trusted vouches for
    example: Example  # the newest
    in_words: str  # one line for a reader, with the values of the newest trusted example
    texts: tuple[str, ...]  # of all its examples
    forms: tuple[Signature, ...]  # its signature in each trusted example
    failures: tuple[Failure, ...]  # oldest first
    count: int
    first_seen: datetime
    last_seen: datetime
    fault: str  # the headline that stands for all of the test's errors from the same check
    only_in_mass_failures: bool = False  # the test has had it only when many others failed too

    @property
    def line(self) -> str:
        """Return its headline or, where the masked values are all that it says, its real words."""
        return self.in_words if self.signature.is_generic else self.signature.headline

    @property
    def is_trusted(self) -> bool:
        return bool(self.failures) or self.is_quoted

    @property
    def is_in_teardown(self) -> bool:
        """Return whether it may be a wider fixture's, which pytest puts down to whichever test ran last."""
        opening = self.example.text.partition("\n")[0]
        return "at teardown" in opening or opening.startswith("failed on teardown")


def find_errors(
    histories: dict[Test, History], trunk: Trunk, parsed: Parsed, analyser: Analyser
) -> dict[Test, tuple[History, list[SeenError]]]:
    """Return each test's history, now with each failure's root error, and its errors."""
    examples = {
        test: list(_examples(test, history, trunk, parsed, analyser)) for test, history in histories.items()
    }

    # The first signature with each id represents the rest. Trusted examples come first.
    signatures: dict[str, Signature] = {}
    for example in sorted(chain(*examples.values()), key=lambda example: example.is_untrusted):
        for signature in example.analysis.signatures:
            signatures.setdefault(signature.id, signature)

    found = {}
    for test, bare in histories.items():
        by_signature, roots = defaultdict(list), {}
        for example in examples[test]:
            roots[example.sample_id or 0] = signatures[example.analysis.signatures[0].id]
            for signature in example.analysis.signatures:
                by_signature[signature.id].append(example)
        forms = {key: _forms(key, group) for key, group in by_signature.items()}
        faults = _faults(forms, signatures)
        failures = [
            structs.replace(each, error=root, fault=faults[root.headline])
            if each.sample_id and (root := roots[each.sample_id])
            else each
            for each in bare.failures
        ]
        history = structs.replace(bare, failures=failures)
        found[test] = (
            history,
            [
                _error(test, signatures[key], group, forms[key], history, faults)
                for key, group in by_signature.items()
            ],
        )
    return found


def _examples(
    test: Test, history: History, trunk: Trunk, parsed: Parsed, analyser: Analyser
) -> Iterator[Example]:
    quotes = (quote for quote in test.quoted if quote.is_about_it)
    analysed = [(quote, analyser.in_test(quote.parsed.failure, test.full_name)) for quote in quotes]
    errors = [(quote, analysis) for quote, analysis in analysed if analysis.recognised]
    # One block of an issue often has the harness's notice, and another the error that it passes on.
    explained = {
        (quote.issue, quote.is_trusted) for quote, analysis in errors if not analysis.signatures[0].is_wrapper
    }
    for quote, analysis in errors:
        if not (analysis.signatures[0].is_wrapper and (quote.issue, quote.is_trusted) in explained):
            yield Example(
                quote.text, analysis, quote.at, issue=quote.issue, is_untrusted=not quote.is_trusted
            )
    for sample_id in dict.fromkeys(failure.sample_id for failure in history.failures if failure.sample_id):
        text, job = trunk.sample(sample_id)
        job = job or history.failures[0].job
        yield Example(
            text, analyser.in_test(parsed.sample(sample_id), test.full_name), job.at, job, sample_id
        )


def _faults(forms: dict[str, tuple[Signature, ...]], signatures: dict[str, Signature]) -> dict[str, str]:
    """Return the fault of each of a test's headlines. One check that fails is one fault, whatever its message.

    Other errors that are worded alike stay apart: two bad commits often differ only in the name that they lack.
    """
    faults: dict[str, str] = {}  # by headline, and by check
    for key in sorted(forms, key=lambda key: (-len(forms[key]), key)):
        names = [signatures[key].headline, *filter(None, (form.check for form in forms[key]))]
        fault = next((faults[name] for name in names if name in faults), names[0])
        for name in names:
            faults.setdefault(name, fault)
    return faults


def _forms(signature_id: str, examples: list[Example]) -> tuple[Signature, ...]:
    return tuple(each.analysis.signature(signature_id) for each in examples if not each.is_untrusted)


def _error(
    test: Test,
    signature: Signature,
    examples: list[Example],
    forms: tuple[Signature, ...],
    history: History,
    faults: dict[str, str],
) -> SeenError:
    sample_ids = {example.sample_id for example in examples if example.sample_id}
    failures = [failure for failure in history.failures if failure.sample_id in sample_ids]
    issues = {example.issue for example in examples if example.issue}
    # An issue that sitegen filed only repeats a failure that CI had earlier.
    times = [each.at for each in examples if each.issue and not (failures and each.issue.is_own)]
    times += [failure.job.at for failure in failures[:1] + failures[-1:]]
    newest = max(examples, key=lambda example: example.at)
    own_signature = max(
        examples, key=lambda example: (not example.is_untrusted, example.at)
    ).analysis.signature(signature.id)
    return SeenError(
        test=test,
        signature=own_signature if signature.is_by_origin else signature,
        is_primary=any(example.analysis.signatures[0].id == signature.id for example in examples),
        is_quoted=any(example.issue and not example.is_untrusted for example in examples),
        example=newest,
        in_words=own_signature.in_words,
        texts=tuple(example.text for example in examples),
        forms=forms,
        failures=tuple(failures),
        # An issue may quote one of the failures that CI has too, so the two are not added up.
        count=max(sum(failure.attempts for failure in failures), len(issues)),
        first_seen=min(times),
        last_seen=max(times),
        fault=faults[signature.headline],
    )


def ranked(errors: list[SeenError], in_mass_failures: Container[Failure]) -> list[SeenError]:
    """Return the errors, most important first: the test's own before mass failures, current before frequent."""

    def only_in_mass_failures(error: SeenError) -> bool:
        return (
            bool(error.failures)
            and not error.is_quoted
            and all(failure in in_mass_failures for failure in error.failures)
        )

    errors = [structs.replace(error, only_in_mass_failures=only_in_mass_failures(error)) for error in errors]
    own_errors = [each for each in errors if not each.only_in_mass_failures and each.is_trusted] or errors

    def rank(error: SeenError) -> tuple[bool, ...]:
        is_over = (max(each.last_seen for each in own_errors) - error.last_seen).days >= DAYS_UNTIL_OVER
        return (
            not error.is_trusted,
            not error.is_primary,
            error.only_in_mass_failures,
            error.signature.is_wrapper,
            is_over,
        )

    return sorted(errors, key=lambda error: (rank(error), -error.count))
