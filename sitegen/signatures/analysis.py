"""A text's signatures. An id depends on the one failure alone: never on order, nor on other failures."""

import re
from collections.abc import Sequence

from msgspec import Struct, structs

from sitegen.config.schema import SignatureSettings
from sitegen.signatures import vocabulary
from sitegen.signatures.cleaning import MAX_LINE_LENGTH, Cleaned, clean
from sitegen.signatures.masks import essence, mask
from sitegen.signatures.model import Error, Weight
from sitegen.signatures.origins import CHECK, Origin, origin_of
from sitegen.signatures.roots import Root, find_roots
from sitegen.signatures.scope import (
    Failure,
    Scope,
    is_thrown_deep_in_the_product,
    scope_of_failure,
    scope_of_function,
    scope_of_origin,
)
from sitegen.signatures.traces import Trace, trace_of
from sitegen.text import digest, shorten

MAX_HEADLINE_LENGTH = 200
MAX_SIGNATURES = 5

_WORD = re.compile(r"(?<![<\w])[^\W\d]\w+")
# A check of `false` is known only by its file, whose name must then outlive the masking of paths.
_BARE_CHECK = re.compile(r'^((?:false|0) ?INTERNAL ASSERT FAILED) at "(?:[^"]*[/\\])?([^"/\\]+)":\d+')
_KIND_AND_PLACE = re.compile(r"(?:Caused by: )?[\w.$]+ at \w+\.\w+:\d+")
_ASSERTION = re.compile(r"^$|Assert|Fail|^Error|^panic|Timeout|Timed")  # an error's kind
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
    origin: Origin = "code"
    scope_is_test: bool = False
    is_wrapper: bool = False  # it only passes on the news of an error that the text does not hold
    is_by_origin: bool = False  # failures with other messages share its id

    @property
    def is_infrastructure(self) -> bool:
        return self.origin != "code"

    @property
    def is_only_a_kind(self) -> bool:
        """Gradle's log gives an exception's class and place, and keeps its message for the report."""
        return bool(_KIND_AND_PLACE.fullmatch(self.line))

    @property
    def is_a_bare_check(self) -> bool:
        """Such as `assert 1 == 2`. All those of one test share an id, and only their places tell them apart."""
        return self.is_generic and bool(CHECK.search(self.headline))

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
        failure = Failure(cleaned, roots, test[:MAX_LINE_LENGTH], job)
        best = roots[0]
        peers = [root for root in roots[: 4 * MAX_SIGNATURES] if root.rank == best.rank]
        if best.error.weight < Weight.LOOSE or best.is_wrapper:
            peers = [best]
        found: dict[str, Signature] = {}
        for root in peers:
            signature = self._after_rules(self._signature(root, failure, text), root.error)
            found.setdefault(signature.id, signature)
        return Analysis(tuple(found.values())[:MAX_SIGNATURES], best.error.weight > Weight.MENTION)

    def analyse_all(self, failures: Sequence[tuple[str, str]]) -> list[Analysis]:
        """Each is a text and its test. A build asks for all at once, which lets a subclass be quicker."""
        return [self.analyse(text, test) for text, test in failures]

    def _signature(self, root: Root, failure: Failure, text: str) -> Signature:
        error = root.error
        kind, message = _short_kind(error.kind), self._masked(_whole_message(error))
        family = self._family(root, message)
        reasons = []
        if root.wrappers:
            reasons.append(f"The {_short_kind(root.wrappers[-1].kind) or 'error'} that wraps it is ignored.")
        if origin := _origin_to_group_by(root, family):
            key = kind, "", origin.key
            reasons.append(
                f"It groups with every {kind} that arises in {origin.label}, whatever its message."
            )
            family = None
        elif family is not None:
            scope = scope_of_failure(failure)
            key = kind, family or essence(message), scope.key
            reasons.append(f"The message says nothing by itself, so it groups only within {scope.label}.")
            message = " ".join([message, *map(self._masked, _compared_values(error))])
        elif vocabulary.SLIPS.search(message):
            scope = scope_of_function(error.frames) or scope_of_failure(failure)
            key = kind, essence(message), scope.key
            reasons.append(f"Any code can make this slip, so it groups only within {scope.label}.")
        else:
            key = kind, essence(_after_comparison(message)), ""
            reasons.append(f"It groups with every failure whose root error reads `{_joined(*key)}`.")
        return Signature(
            id=digest(*key),
            headline=shorten(_joined(kind, message.strip()) or "No message", MAX_HEADLINE_LENGTH),
            line=failure.cleaned.lines[error.row].strip(),
            line_number=failure.cleaned.numbers[error.row] + 1,
            reasons=tuple(reasons),
            trace=trace_of(root, failure.cleaned.lines),
            is_generic=family is not None,
            scope_is_test=bool(failure.test),
            is_wrapper=root.is_wrapper,
            is_by_origin=origin is not None,
            origin=origin_of(error, text, in_test=bool(failure.test)),
        )

    def _masked(self, message: str) -> str:
        for name, pattern in self._settings.masks.items():
            message = pattern.sub(f"<{name}>".replace("\\", ""), message)
        return mask(message[:MAX_LINE_LENGTH])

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
        is_assertion = _ASSERTION.search(error.kind)
        for family, pattern in vocabulary.GENERIC.items():
            if (is_assertion or family in vocabulary.GENERIC_IN_ANY_ERROR) and pattern.search(message):
                return family
        return None

    def _after_rules(self, signature: Signature, error: Error) -> Signature:
        for rule in self._settings.rules:
            by_text = rule.match and (rule.match.search(error.text) or rule.match.search(signature.headline))
            if by_text or signature.id in rule.ids:
                if rule.infrastructure is not None:
                    signature = structs.replace(
                        signature, origin="outside" if rule.infrastructure else "code"
                    )
                return structs.replace(
                    signature,
                    id=rule.ids[0] if rule.ids else digest("rule", rule.name),
                    headline=shorten(rule.name, MAX_HEADLINE_LENGTH),
                    reasons=(f"The rule “{rule.name}” in sitegen.yml puts these together.",),
                    is_generic=False,
                    is_by_origin=False,
                )
        return signature


def _first_line(cleaned: Cleaned) -> Root:
    """Free text, as from a runner's `message` attribute. A short sentence may well be the error."""
    rows = [row for row, line in enumerate(cleaned.lines) if line.strip()] or [0]
    text = cleaned.lines[rows[0]].strip()
    says_enough = len(rows) == 1 and len(_WORD.findall(text)) >= 3
    return Root(Error("", text, rows[0], Weight.MENTION, is_generic=not says_enough), [], is_wrapper=False)


def _origin_to_group_by(root: Root, family: str | None) -> Scope | None:
    """Where an exception arose, if that says more than its message."""
    has_no_words = family in ("bare", "null")
    if root.is_wrapper or not (
        has_no_words or (family is None and is_thrown_deep_in_the_product(root.error))
    ):
        return None
    return scope_of_origin(root.error)


def _joined(*parts: str) -> str:
    return ": ".join(filter(None, parts))


def _short_kind(kind: str) -> str:
    """A class moves between modules more often than it is renamed."""
    name = kind.rpartition(".")[2].rpartition("\\")[2]
    return name if name[:1].isupper() else kind


def _whole_message(error: Error) -> str:
    message = _BARE_CHECK.sub(r"\1 in \2", _BOILERPLATE.sub("", error.message))
    if message.endswith(":") and not message.endswith(" :"):
        return " ".join([message, *error.detail[:1]])
    return message.removesuffix(" :")


def _compared_values(error: Error) -> list[str]:
    """No part of the id, but a headline needs them."""
    if error.message.endswith(":"):
        return error.detail[1:4]  # the first is in the whole message already
    return error.detail[:4] if error.message.startswith(("Value of", "expect(")) else []


def _after_comparison(message: str) -> str:
    """unittest writes `1 != 2 : the author's words`. Those words, if there are some, are the message."""
    comparison, _, words = message.partition(" : ")
    if len(_WORD.findall(words)) >= 3:
        return words
    return comparison if words else message
