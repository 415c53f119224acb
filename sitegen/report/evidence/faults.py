"""Which of a test's errors are one fault. A value that escapes masking gives each failure a signature of its own."""

from collections.abc import Iterable, Sequence

from sitegen.report.evidence.thresholds import SHARED_WORDS
from sitegen.signatures import Signature

FORMS_COMPARED = 5  # the latest of an error


def is_worded_alike(one: Signature, other: Signature) -> bool:
    """Return whether both are errors of one type, with the same codes and mostly the same words."""
    if (one.kind, one.codes) != (other.kind, other.codes):
        return False
    return len(one.words & other.words) >= SHARED_WORDS * len(one.words | other.words)


def is_one_fault(forms: Sequence[Signature], others: Sequence[Signature]) -> bool:
    """Return whether two errors of a test come from one assertion, or from one statement in nearly the same words."""
    pairs = ((one, other) for one in forms[-FORMS_COMPARED:] for other in others[-FORMS_COMPARED:])
    return any(one.origin == other.origin and _is_alike(one, other) for one, other in pairs)


def _is_alike(one: Signature, other: Signature) -> bool:
    if one.check and one.check == other.check:
        return True
    # A test may call one helper from many lines. A report without stacks cannot tell.
    stacks = one.trace.stack, other.trace.stack
    return (not all(stacks) or stacks[0] == stacks[1]) and is_worded_alike(one, other)


def find_faults(errors: Iterable[tuple[str, Sequence[Signature]]]) -> dict[str, str]:
    """Return the fault of each headline, which is the first headline of that fault. Each comes with its forms."""
    faults: dict[str, str] = {}
    leaders: dict[str, Sequence[Signature]] = {}
    for headline, forms in errors:
        if headline not in faults:
            alike = (fault for fault, others in leaders.items() if is_one_fault(forms, others))
            faults[headline] = next(alike, headline)
            leaders.setdefault(faults[headline], forms)
    return faults
