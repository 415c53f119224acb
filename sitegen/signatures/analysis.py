"""A text's signatures. An id depends on the one failure alone: never on order, nor on other failures.

A message that says nothing groups only within a scope: as a rule, the test function that failed.
"""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import Struct, structs

from sitegen.config.schema import SignatureSettings
from sitegen.runners import LOG_WORDS, failing_test, pytorch, spelled
from sitegen.runners.names import SOURCE_FILE, without_parameters
from sitegen.runners.python import runs_test
from sitegen.signatures import vocabulary
from sitegen.signatures.cleaning import MAX_LINE_LENGTH, Cleaned, clean, essence, mask
from sitegen.signatures.codes import codes_in
from sitegen.signatures.model import Error, Frame, Weight, detail_after
from sitegen.signatures.roots import OwnFrame, Root, Trace, find_roots, trace_of
from sitegen.signatures.stock import stock_wording
from sitegen.signatures.vocabulary import CHECK, Origin, origin_of
from sitegen.text import digest, indent_of, shorten

MAX_HEADLINE_LENGTH = 200
MAX_SIGNATURES = 5

_SAYS_NOTHING = "The message says nothing by itself"
_ANY_CODE = "Any code can make this slip"
_WORD = re.compile(r"(?<![<\w])[^\W\d]\w+")
# A check of `false` is known only by its file, whose name must then outlive the masking of paths.
_BARE_CHECK = re.compile(r'^((?:false|0) ?INTERNAL ASSERT FAILED) at "(?:[^"]*[/\\])?([^"/\\]+)":\d+')
_PLACEHOLDER = re.compile(r"<[a-z]+>")
_FOLDERS = re.compile(r"(?<![\w/:.])/(?:[\w.@+-]+/){3,}")  # they would crowd the words out
_WORD_OF_HEADLINE = re.compile(r"(?<![<\w])\w+")  # no placeholder, such as <n>
_CODE = re.compile(r"\d+|[A-Z_]{3,}")  # what masking has kept: 429, 137, SIGKILL, ENOENT
_MAKES_AN_ERROR = re.compile(r"assert\b|raise (?:\w+\.)*[A-Z]")
_TIME_LIMIT = re.compile(r"(?i)timed? ?out|deadline")
_EXPLANATION = re.compile(r" \+ (where|and) ")  # pytest's, of an assertion
_KIND_AND_PLACE = re.compile(r"(?:Caused by: )?[\w.$]+ at \w+\.\w+:\d+")
_ASSERTION = re.compile(  # an error's kind
    r"^$|Assert|Fail|^Error|^panic|Timeout|Timed|Expectation|Xunit|Cypress|Risky|Abort|DOMException"
)
_BOILERPLATE = re.compile(
    r",? please report a bug to PyTorch\.|^\[(?:[^\]\s]*[/\\][^\]\s]*|enforce fail at \S+)\] "
)
_OPENS_A_COMPARISON = re.compile(
    r"Value of|expect\(|[Ee]xpected(?:: |$)|--- expected|\w*Assert\.(?:\w+\(\) Failure|That\()|.* but was$"
)
_OPENS_A_CHECK = re.compile(r"(?i)(?:expected|assert|failed asserting|timed out|timeout).*")
_LINES_OF_ONE_FAILURE = 25
_GOES_ON = re.compile(r"[^.!?]\n(?!make\b|npm |exit )[a-z]+ .*")

_UNITTEST = re.compile(r"(?P<name>\S.*?) \((?P<suite>[\w.<>/ ›-]+)\)(?: \(.*\))?")
_DOTTED = re.compile(r"(?P<suite>[\w.$]+)[.#](?P<name>\w+)(?:\(.*\))?")
_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_DISTINCTIVE_WORDS = 3
_WHOLE_STACKS = (".java", ".kt", ".scala", ".cs")
_OF_A_CHECK = re.compile(r"Assert|Fail|^Error$|^panic|Time[do]|Cancel|Interrupt|Exit|Empty|Xunit")
# Helpers that throw on behalf of their callers.
_ONLY_THROWS = re.compile(
    r"(?i)_?(?:check|verify|require|ensure|throw|raise|report|fail|is_?(?:true|false)|not_?(?:null|empty))|.*(?:Error|Exception)$"
)
_OF_TESTS = re.compile(r"(?i:(?<![a-z])(?:test|spec|assert|expect|fixture|mock|conftest))|Test|Spec\b|Assert")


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
    def kind(self) -> str:
        return self.headline.partition(" ")[0]

    @property
    def words(self) -> set[str]:
        return set(_WORD_OF_HEADLINE.findall(self.headline))

    @property
    def codes(self) -> set[str]:
        return set(filter(_CODE.fullmatch, self.words))

    @property
    def check(self) -> str | None:
        """Return an id for the project's assertion or `raise` that made the error. Its message may hold any values."""
        if not (frame := self.trace.innermost):
            return None
        is_raised_there = self.trace.groups[0].own and _MAKES_AN_ERROR.match(frame.source)
        if not (is_raised_there or CHECK.search(self.kind)):
            return None
        return digest(self.kind, *sorted(self.codes), *chain(*self.trace.stack))

    @property
    def names(self) -> list[str]:
        """Return all that it is known by. An id can depend on frames, which an issue and a report show differently."""
        return list(filter(None, (self.id, self.headline, self.check)))

    @property
    def plain_line(self) -> str:
        return self.line.removeprefix("##[error]")

    @property
    def in_words(self) -> str:
        """Return the error in one line, with the values that its headline masks."""
        is_assembled = not self.trace.message.startswith(self.line[:MAX_HEADLINE_LENGTH])
        if not (self.is_generic or _PLACEHOLDER.search(self.headline)):
            return self.headline
        message = self.plain_line if is_assembled else self.trace.message.removeprefix("##[error]")
        message = message[
            max(message.partition("\n")[0].find(self.headline.partition(" ")[0]), 0) :
        ]  # from its type on
        message = _EXPLANATION.sub(r", \1 ", " ".join(message.split()))
        return shorten(_FOLDERS.sub("…/", message), MAX_HEADLINE_LENGTH) or self.headline

    @property
    def arises_at(self) -> OwnFrame | None:
        """Return the line of the product that raised the error itself. A time limit strikes wherever code waits."""
        frame = self.trace.innermost
        if not frame or not self.trace.groups[0].own or _TIME_LIMIT.search(self.headline):
            return None
        if frame.source and not _MAKES_AN_ERROR.match(frame.source):
            return None  # it called native code, or passed another's error on
        is_helper = _OF_TESTS.search(f"{frame.file} {frame.function}")
        return None if is_helper or _only_throws(frame.function) else frame


class Analysis(Struct, frozen=True):
    signatures: tuple[Signature, ...]  # the primary one first; never empty
    recognised: bool  # False: no error was found, and some line stands in for one

    def signature(self, signature_id: str) -> Signature:
        return next(each for each in self.signatures if each.id == signature_id)


class Scope(NamedTuple):
    label: str
    key: str


class _Unscoped(Struct, frozen=True, array_like=True):
    """A signature as the text alone gives it."""

    signature: Signature
    key: tuple[str, str]  # its kind and message
    needs_scope: str  # why its id depends on the test too; empty if it does not
    rule: int | None  # the first of the config's that matches its text


class ParsedFailure(Struct, frozen=True, array_like=True):
    """The slow part of an analysis. It holds for any test, so the store can keep it with the text."""

    errors: tuple[_Unscoped, ...]
    frames: tuple[Frame, ...]
    recognised: bool


class Analyser:
    def __init__(self, settings: SignatureSettings | None = None) -> None:
        self.settings = settings or SignatureSettings()

    def analyse(self, text: str, test: str = "", job: str = "") -> Analysis:
        """Return a text's signatures. `test` is in any spelling. `job` matters only for a failure outside any test."""
        if test:
            return self.in_test(self.parse(text), test)
        cleaned = clean(text)
        parsed = self._parse(cleaned, text, in_test=False)
        return self._within(parsed, lambda: scope_without_test(cleaned, parsed.frames, job))

    def parse(self, text: str) -> ParsedFailure:
        return self._parse(clean(text), text, in_test=True)

    def in_test(self, parsed: ParsedFailure, test: str) -> Analysis:
        return self._within(parsed, lambda: scope_of_test(test[:MAX_LINE_LENGTH], parsed.frames))

    def _parse(self, cleaned: Cleaned, text: str, *, in_test: bool) -> ParsedFailure:
        roots = find_roots(cleaned, self.settings.wrappers) or [_first_line(cleaned)]
        if roots[0].error.weight == Weight.MENTION:
            roots[0] = self._failed_check(cleaned, roots[0]) or roots[0]
        best = roots[0]
        peers = [root for root in roots[: 4 * MAX_SIGNATURES] if root.rank == best.rank]
        if best.error.weight < Weight.LOOSE or best.is_wrapper:
            peers = [best]
        errors = tuple(self._unscoped(root, cleaned, text, in_test=in_test) for root in peers)
        frames = frames_of(roots) if any(error.needs_scope for error in errors) else ()
        return ParsedFailure(errors, frames, best.error.weight > Weight.MENTION)

    def _failed_check(self, cleaned: Cleaned, guess: Root) -> Root | None:
        """Return the first line in an assertion's wording, for a runner whose layout no format knows."""
        lines, guessed = cleaned.lines, guess.error.row
        if len(lines) > _LINES_OF_ONE_FAILURE:
            return None
        for row, match in cleaned.find(_OPENS_A_CHECK.fullmatch, "xpected", "ssert", "imed out", "imeout"):
            error = Error("", match[0], row, Weight.TOOL, detail_after(lines, row))
            root = Root(error, [], is_wrapper=False)
            if not self._family(root, self._masked(_whole_message(error))):
                continue
            if row == guessed + 1 and indent_of(lines[row]) == indent_of(lines[guessed]):
                guess.error.weight = Weight.TOOL  # the author's own words come right before the library's
                return guess
            return root
        return None

    def _within(self, parsed: ParsedFailure, scope_of: Callable[[], Scope]) -> Analysis:
        found: dict[str, Signature] = {}
        for error in parsed.errors:
            signature = error.signature
            if error.needs_scope:
                signature = _scoped(signature, error.key, error.needs_scope, scope_of())
            signature = self._after_rules(signature, error.rule)
            found.setdefault(signature.id, signature)
        return Analysis(tuple(found.values())[:MAX_SIGNATURES], parsed.recognised)

    def _unscoped(self, root: Root, cleaned: Cleaned, text: str, *, in_test: bool) -> _Unscoped:
        error = root.error
        kind, message = _short_kind(error.kind), self._masked(_whole_message(error))
        family = self._family(root, message)
        reasons, scope_key, needs_scope = [], "", ""
        if root.wrappers:
            reasons.append(f"The {_short_kind(root.wrappers[-1].kind) or 'error'} that wraps it is ignored.")
        if origin := _origin_to_group_by(root, family):
            key, scope_key, family = (kind, _with_codes("", message)), origin.key, None
            alike = f"{kind} with the code {key[1]}" if key[1] else kind
            reasons.append(
                f"It groups with every {alike} that arises in {origin.label}, whatever its message."
            )
        elif family is not None:
            wording = family or essence(message)
            message = self._with_values(error)
            key, needs_scope = (kind, _with_codes(wording, message)), _SAYS_NOTHING
        elif vocabulary.SLIPS.search(message):
            key, needs_scope = (kind, essence(message)), _ANY_CODE
        else:
            key = kind, _with_codes(essence(_after_comparison(message)), message)
            reasons.append(f"It groups with every failure whose root error reads `{_joined(*key)}`.")
        signature = Signature(
            id=digest(*key, scope_key),
            headline=shorten(_joined(kind, message.strip()) or "No message", MAX_HEADLINE_LENGTH),
            line=error.written or cleaned.lines[error.row].strip(),
            line_number=cleaned.numbers[error.row] + 1,
            reasons=tuple(reasons),
            trace=trace_of(root, cleaned.lines),
            is_generic=family is not None,
            scope_is_test=in_test,
            is_wrapper=root.is_wrapper,
            is_by_origin=origin is not None,
            origin=origin_of(error, text, in_test=in_test),
        )
        if needs_scope == _ANY_CODE and (function := scope_of_function(error.frames)):
            signature, needs_scope = _scoped(signature, key, needs_scope, function), ""
        patterns = enumerate(rule.match for rule in self.settings.rules)
        matching = (
            n for n, each in patterns if each and (each.search(error.text) or each.search(signature.headline))
        )
        return _Unscoped(signature, key, needs_scope, next(matching, None))

    def _masked(self, message: str) -> str:
        for name, pattern in self.settings.masks.items():
            message = pattern.sub(f"<{name}>".replace("\\", ""), message)
        return mask(message[:MAX_LINE_LENGTH])

    def _with_values(self, error: Error) -> str:
        """Return a message with the values that it compared. They are no part of the id, but a headline needs them."""
        constant, _, varying = error.message.rpartition(", got ")
        if error.wording and constant == error.wording:  # a doctest's example is source, and needs no masks
            return f"{constant}, got {self._masked(varying)}"
        return self._masked(" ".join([_whole_message(error), *_compared_values(error)]))

    def _family(self, root: Root, message: str) -> str | None:
        """The family of a message that says nothing; empty if it has none. None: it does say something."""
        error = root.error
        if any(pattern.search(error.text) for pattern in self.settings.generic):
            return ""
        if error.wording:
            return essence(self._masked(error.wording))
        if error.is_generic or root.is_wrapper:
            return ""
        message = _after_comparison(message)
        if not _WORD.search(message):
            return "bare"
        is_assertion = _ASSERTION.search(error.kind)
        for family, pattern in vocabulary.GENERIC.items():
            if (is_assertion or family in vocabulary.GENERIC_IN_ANY_ERROR) and pattern.search(message):
                return family
        return stock_wording(message, is_a_check=bool(is_assertion))

    def _after_rules(self, signature: Signature, by_text: int | None) -> Signature:
        for number, rule in enumerate(self.settings.rules):
            if number == by_text or signature.id in rule.ids:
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


def _scoped(signature: Signature, key: tuple[str, str], why: str, scope: Scope) -> Signature:
    reason = f"{why}, so it groups only within {scope.label}."
    return structs.replace(signature, id=digest(*key, scope.key), reasons=(*signature.reasons, reason))


def _first_line(cleaned: Cleaned) -> Root:
    """Free text, as from a runner's `message` attribute. A short sentence may well be the error."""
    rows = [row for row, line in enumerate(cleaned.lines) if line.strip()] or [0]
    text = cleaned.lines[rows[0]].strip()
    says_enough = len(rows) == 1 and len(_WORD.findall(text)) >= 3
    error = Error("", text, rows[0], Weight.MENTION, detail_after(cleaned.lines, rows[0]))
    error.is_generic = not says_enough
    return Root(error, [], is_wrapper=False)


def _origin_to_group_by(root: Root, family: str | None) -> Scope | None:
    """Where an exception arose, if that says more than its message."""
    has_no_words = family in ("bare", "null")
    if root.is_wrapper or not (
        has_no_words or (family is None and is_thrown_deep_in_the_product(root.error))
    ):
        return None
    return scope_of_origin(root.error)


def _with_codes(wording: str, message: str) -> str:
    """Return what an id is made of. However little of a message that is, its exit codes and statuses count."""
    present = codes_in(wording)
    return " ".join([wording, *(code for code in codes_in(message) if code not in present)]).strip()


def _joined(*parts: str) -> str:
    return ": ".join(filter(None, parts))


def _short_kind(kind: str) -> str:
    """A class moves between modules more often than it is renamed."""
    name = kind.rpartition(".")[2].rpartition("\\")[2]
    return name if name[:1].isupper() else kind


def _whole_message(error: Error) -> str:
    message = _BARE_CHECK.sub(r"\1 in \2", _BOILERPLATE.sub("", error.message))
    if message.endswith(" {") and (
        end := next((n for n, line in enumerate(error.detail, 1) if line.startswith("}")), 0)
    ):
        return " ".join([message, *error.detail[:end]])  # an object that was thrown
    if (message.endswith(":") and not message.endswith(" :")) or _has_two_lines(error):
        return " ".join([message, *error.detail[:1]])
    return message.removesuffix(" :")


def _has_two_lines(error: Error) -> bool:
    """Return whether the next line ends the message: its stack follows, or it has none and the sentence goes on."""
    if error.written or not (error.message and error.detail) or error.detail[0].startswith("assert "):
        return False
    if error.frames:
        return len(error.detail) == 1 and error.frames[0].row == error.row + 2
    return len(error.detail) == 1 and bool(_GOES_ON.fullmatch(f"{error.message[-1]}\n{error.detail[0]}"))


def _compared_values(error: Error) -> list[str]:
    if error.wording or _has_two_lines(error):
        return []
    if error.message.endswith(":"):
        return error.detail[1:4]  # the first is in the whole message already
    return error.detail[:4] if _OPENS_A_COMPARISON.match(error.message) else []


def _after_comparison(message: str) -> str:
    """unittest writes `1 != 2 : the author's words`. Those words, if there are some, are the message."""
    comparison, _, words = message.partition(" : ")
    if len(_WORD.findall(words)) >= 3:
        return words
    return comparison if words else message


def frames_of(roots: list[Root]) -> tuple[Frame, ...]:
    """Return those of all the errors, in the order of the text."""
    errors = [error for root in roots for error in (root.error, *root.wrappers)]
    return tuple(sorted({frame for error in errors for frame in error.frames}, key=lambda frame: frame.row))


def scope_without_test(cleaned: Cleaned, frames: Sequence[Frame], job: str) -> Scope:
    """Return the scope of a failure that came without the name of a test. Its text may have one."""
    if test := _test_named_in(cleaned, frames):
        return scope_of_test(test, frames)
    if job or frames:
        stack = [f"{frame.file_name} {frame.function}" for frame in frames if not frame.is_library]
        return Scope("one job and stack", " ".join([job, *stack]))
    return Scope("this very text", " ".join(mask(line) for line in cleaned.lines[-50:] if line))


def scope_of_function(frames: list[Frame]) -> Scope | None:
    """The innermost function that is no part of the language's runtime."""
    for frame in frames:
        if not frame.function.startswith(("runtime.", "panic", "testing.", "java.", "jdk.", "System.")):
            label = f"the function {frame.function}" if frame.function else frame.file_name
            return Scope(label, f"{frame.file_name} {frame.function}")
    return None


def scope_of_origin(error: Error) -> Scope | None:
    """The function of the product in which an exception arose. None: it arose in a test, or is a test's own check."""
    own = (frame for frame in error.frames if not frame.is_library)
    frame = next((frame for frame in own if not _only_throws(frame.function)), None)
    if not frame or not frame.function or not error.kind or _OF_A_CHECK.search(error.kind):
        return None
    if _is_of_tests(frame) or frame.function.startswith("<"):
        return None
    return Scope(f"the function {frame.function}", f"{frame.file_name} {frame.function}")


def _only_throws(function: str) -> bool:
    """Return whether it throws on behalf of its callers, as an exception's own factory does."""
    owner, _, name = function.rpartition(".")
    return bool(_ONLY_THROWS.match(name)) or owner.endswith(("Exception", "Error"))


def is_thrown_deep_in_the_product(error: Error) -> bool:
    """On the JVM and in .NET, a stack is whole and starts at the `throw`. Elsewhere it may only lead to native code.

    What a test calls directly may be its own helper, which a JVM stack does not show.
    """
    innermost = error.frames[:2]
    return len(innermost) == 2 and all(
        frame.file.endswith(_WHOLE_STACKS) and not (frame.is_library or _is_of_tests(frame))
        for frame in innermost
    )


def _is_of_tests(frame: Frame) -> bool:
    return bool(_OF_TESTS.search(f"{frame.file} {frame.function}"))


def _test_named_in(cleaned: Cleaned, frames: Sequence[Frame]) -> str:
    for _, text in cleaned.rows_with(*LOG_WORDS):
        if failing := failing_test(text):
            return spelled(failing.test)
    return next((frame.function for frame in frames if frame.function_name.lower().startswith("test")), "")


def scope_of_test(test: str, frames: Sequence[Frame]) -> Scope:
    """Classes that inherit a test share its function, so the class counts only when the name is a common one."""
    name, suite = _split(test.strip())
    own = [frame for frame in frames if runs_test(frame.function_name, name)]
    frame = max(own, key=lambda frame: len(frame.function), default=None)
    function = frame.function_name if frame else pytorch.source_function(name)
    words = [word for word in _WORD_OF_NAME.findall(function) if word.lower() != "test"]
    # A file tells most namesakes apart.
    is_distinctive = len(words) >= (_DISTINCTIVE_WORDS - 1 if frame else _DISTINCTIVE_WORDS)
    group = "" if is_distinctive else pytorch.source_class(suite)
    return Scope(function, f"{frame.file_name if frame else ''} {group} {function}")


def _split(test: str) -> tuple[str, str]:
    """The name without parameters, and the last part of its suite, from any spelling."""
    if match := _UNITTEST.fullmatch(test) or _DOTTED.fullmatch(without_parameters(test)):
        name, suite = match["name"], match["suite"].removesuffix(f".{match['name']}")
    else:
        suite, _, name = without_parameters(test).rpartition("::")
    if name in ("js", "mjs", "cjs", "ts", "py"):  # the test is a file
        name, suite = suite, ""
    name = re.sub(r"^(Test\w+)/.*|\.[cm]?js$", r"\1", without_parameters(name))  # Go's subtests
    if SOURCE_FILE.search(suite) and not suite.endswith(".py"):
        return name, suite.rpartition("/")[2]
    return name, re.split(r"::|[./]", suite.removesuffix(".py"))[-1].strip()
