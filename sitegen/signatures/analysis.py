"""A text's signatures. An id depends on the one failure alone: never on order, nor on other failures."""

import re
from collections.abc import Sequence

from msgspec import Struct, structs

from sitegen.config.schema import SignatureSettings
from sitegen.signatures import vocabulary
from sitegen.signatures.cleaning import MAX_LINE_LENGTH, Cleaned, clean
from sitegen.signatures.failing_tests import WORDS, failing_test, spelled
from sitegen.signatures.masks import essence, mask
from sitegen.signatures.model import Error, Frame, Weight
from sitegen.signatures.roots import Root, find_roots
from sitegen.signatures.scope import Scope, scope_of_test, test_in_frames
from sitegen.signatures.traces import Trace, trace_of
from sitegen.text import digest, shorten

MAX_HEADLINE_LENGTH = 200
MAX_SIGNATURES = 5

_WORD = re.compile(r"(?<![<\w])[^\W\d]\w+")
# A check of `false` is known only by its file, whose name must then outlive the masking of paths.
_BARE_CHECK = re.compile(r'^((?:false|0) ?INTERNAL ASSERT FAILED) at "(?:[^"]*[/\\])?([^"/\\]+)":\d+')
_BOILERPLATE = re.compile(
    r",? please report a bug to PyTorch\.|^\[(?:[^\]\s]*[/\\][^\]\s]*|enforce fail at \S+)\] "
)


class Signature(Struct, frozen=True, array_like=True):
    id: str
    headline: str
    line: str  # the root error as it was written
    line_number: int  # of the text as given, from 1
    reasons: tuple[str, ...]  # why these failures are together
    trace: Trace
    is_generic: bool = False
    is_infrastructure: bool = False
    scope_is_test: bool = False

    @property
    def plain_line(self) -> str:
        return self.line.removeprefix("##[error]")


class Analysis(Struct, frozen=True):
    signatures: tuple[Signature, ...]  # the primary one first; never empty
    recognised: bool  # False: no error was found, and some line stands in for one

    def signature(self, signature_id: str) -> Signature:
        return next(each for each in self.signatures if each.id == signature_id)


class Analyser:
    def __init__(self, settings: SignatureSettings | None = None) -> None:
        self._settings = settings or SignatureSettings()

    def analyse(self, text: str, test: str = "", job: str = "") -> Analysis:
        """`test` is in any spelling. `job` matters only for a failure outside any test."""
        cleaned = clean(text)
        roots = find_roots(cleaned, self._settings.wrappers) or [_first_line(cleaned)]
        failure = _Failure(cleaned, test[:MAX_LINE_LENGTH], job, roots)
        best = roots[0]
        peers = [root for root in roots[: 4 * MAX_SIGNATURES] if root.standing[:-1] == best.standing[:-1]]
        if best.error.weight < Weight.LOOSE or best.is_wrapper:
            peers = [best]
        found: dict[str, Signature] = {}
        for signature in [self._signature(root, failure) for root in peers]:
            found.setdefault(signature.id, signature)
        signatures = list(found.values())[:MAX_SIGNATURES]
        return Analysis(tuple(signatures), best.error.weight > Weight.MENTION)

    def analyse_all(self, failures: Sequence[tuple[str, str]]) -> list[Analysis]:
        """Each is a text and its test. A build asks for all at once, which lets a subclass be quicker."""
        return [self.analyse(text, test) for text, test in failures]

    def _signature(self, root: Root, failure: "_Failure") -> Signature:
        error = root.error
        kind, message = _short_kind(error.kind), self._masked(_whole_message(error))
        family = self._family(root, message)
        reasons = [
            f"The {_short_kind(outer.kind) or 'error'} around it is set aside."
            for outer in root.wrappers[-1:]
        ]
        if family is not None:
            scope = failure.scope()
            key = kind, family or essence(message), scope.key
            reasons.append(f"The message says nothing by itself, so it groups only within {scope.label}.")
            message = " ".join([message, *self._first_details(error)])
        elif vocabulary.SLIPS.search(message):
            scope = _scope_of_frame(error.frames) or failure.scope()
            key = kind, essence(message), scope.key
            reasons.append(f"Any code can make this slip, so it groups only within {scope.label}.")
        else:
            key = kind, essence(_after_comparison(message)), ""
            reasons.append(
                f"It groups with every failure whose root error reads `{': '.join(filter(None, key))}`."
            )
        signature = Signature(
            id=digest(*key),
            headline=shorten(
                ": ".join(filter(None, (kind, message.strip()))) or "No message", MAX_HEADLINE_LENGTH
            ),
            line=failure.cleaned.lines[error.row].strip(),
            line_number=failure.cleaned.numbers[error.row] + 1,
            reasons=tuple(reasons),
            trace=trace_of(root, failure.cleaned.lines),
            is_generic=family is not None,
            scope_is_test=bool(failure.test),
            is_infrastructure=_is_infrastructure(error, in_test=bool(failure.test)),
        )
        return self._after_rules(signature, error)

    def _masked(self, message: str) -> str:
        for name, pattern in self._settings.masks.items():
            message = pattern.sub(f"<{name}>".replace("\\", ""), message)
        return mask(message[:MAX_LINE_LENGTH])

    def _first_details(self, error: Error) -> list[str]:
        """What was compared: no part of the id, but a headline needs it."""
        is_complete = not error.message.endswith(":") and not error.message.startswith(
            ("Value of", "expect(")
        )
        return (
            []
            if is_complete
            else [self._masked(line) for line in error.detail[error.message.endswith(":") : 4]]
        )

    def _family(self, root: Root, message: str) -> str | None:
        """The family of a message that says nothing; empty if it has none. None: it does say something."""
        error = root.error
        if any(pattern.search(error.text) for pattern in self._settings.generic):
            return ""
        if error.is_generic or root.is_wrapper:
            return ""
        message = _after_comparison(message)
        if not _WORD.search(message):
            return "bare"
        is_assertion = not error.kind or bool(
            re.search(r"Assert|Fail|^Error|^panic|Timeout|Timed", error.kind)
        )
        for family, pattern in vocabulary.GENERIC.items():
            if (is_assertion or family in vocabulary.GENERIC_IN_ANY_ERROR) and pattern.search(message):
                return family
        return None

    def _after_rules(self, signature: Signature, error: Error) -> Signature:
        for rule in self._settings.rules:
            by_text = rule.match and (rule.match.search(error.text) or rule.match.search(signature.headline))
            if by_text or signature.id in rule.ids:
                return structs.replace(
                    signature,
                    id=rule.ids[0] if rule.ids else digest("rule", rule.name),
                    headline=shorten(rule.name, MAX_HEADLINE_LENGTH),
                    reasons=(f"The rule “{rule.name}” in sitegen.yml puts these together.",),
                    is_generic=False,
                    is_infrastructure=signature.is_infrastructure
                    if rule.infrastructure is None
                    else rule.infrastructure,
                )
        return signature


class _Failure(Struct):
    cleaned: Cleaned
    test: str
    job: str
    roots: list[Root]

    def scope(self) -> Scope:
        frames = sorted(
            {f for root in self.roots for e in (root.error, *root.wrappers) for f in e.frames}, key=_row
        )
        if test := self.test or self._test_in_text() or test_in_frames(frames[::-1]):
            return scope_of_test(test, frames)
        if self.job or frames:
            stack = [f"{frame.file_name} {frame.function}" for frame in frames if not frame.is_library]
            return Scope("one job and stack", " ".join([self.job, *stack]))
        return Scope("this very text", " ".join(mask(line) for line in self.cleaned.lines[-50:] if line))

    def _test_in_text(self) -> str:
        named = (failing_test(text) for _, text in self.cleaned.rows_with(*WORDS))
        return next((spelled(each.test) for each in named if each), "")


def _row(frame: Frame) -> int:
    return frame.row


def _first_line(cleaned: Cleaned) -> Root:
    """Free text, as from a runner's `message` attribute. A short sentence may well be the error."""
    rows = [row for row, line in enumerate(cleaned.lines) if line.strip()] or [0]
    text = cleaned.lines[rows[0]].strip()
    says_enough = len(rows) == 1 and len(_WORD.findall(text)) >= 3
    return Root(Error("", text, rows[0], Weight.MENTION, is_generic=not says_enough), [], False, (0,))


def _short_kind(kind: str) -> str:
    """A class moves between modules more often than it is renamed."""
    name = kind.rpartition(".")[2]
    return name if name[:1].isupper() else kind


def _whole_message(error: Error) -> str:
    message = _BARE_CHECK.sub(r"\1 in \2", _BOILERPLATE.sub("", error.message))
    goes_on = message.endswith(":") and not message.endswith(" :")
    return " ".join([message, *error.detail[:1]]) if goes_on else message.removesuffix(" :")


def _after_comparison(message: str) -> str:
    """unittest writes `1 != 2 : the author's words`. Those words, if there are some, are the message."""
    words = message.partition(" : ")[2]
    return words if len(_WORD.findall(words)) >= 3 else message.partition(" : ")[0] if words else message


def _scope_of_frame(frames: list[Frame]) -> Scope | None:
    frame = next(
        (frame for frame in frames if not frame.function.startswith(("runtime.", "panic", "testing."))), None
    )
    if not frame:
        return None
    return Scope(
        f"the function {frame.function}" if frame.function else frame.file_name,
        f"{frame.file_name} {frame.function}",
    )


def _is_infrastructure(error: Error, *, in_test: bool) -> bool:
    text = " ".join([error.text, *error.detail[:1]])
    return bool(
        vocabulary.INFRASTRUCTURE.search(text)
        or (not in_test and vocabulary.INFRASTRUCTURE_OF_TOOLS.search(text))
    )
