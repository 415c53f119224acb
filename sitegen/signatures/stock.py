"""Stock messages: those that a test runner or an assertion library wrote, and that say nothing about the cause.

Every runner has its own sentences, but they all draw on one small vocabulary. A project's message needs some other
word, for the thing that went wrong.
"""

import re

_TIMEOUT = "timeout"

# A stock message speaks of a time limit, of a test or its checks, or of failing.
_TIME_LIMIT = re.compile(
    r"timeout|timed? out|time (?:limit|allowance)|deadline|execution expired|within|elapsed|(?:time|wait).* exceed"
)
_OF_A_TEST = {
    "test", "spec", "hook", "expect", "expectation", "expecting", "snapshot", "spy", "wanted", "aggregation",
    "fixture",
}  # fmt: skip
_OF_FAILING = {
    "fail", "failure", "error", "assert", "assertion", "should", "truthy", "falsy", "abort", "cancel", "cancelled",
    "called", "promise", "browser", "condition", "retries", "worker",
}  # fmt: skip
_OTHER_WORDS = """
    a an the this that these it its some any all no not none one only other more most least less multiple several each
    following both and or but because if as than of to in into on at by for from with within without after before
    during while until up out over too so still yet never ever already here there where when which what instead

    is are was were be been being has have had do does did can could cannot would will may must
    isn't wasn't didn't doesn't don't hasn't couldn't

    time timed timeout deadline expired elapsed ms millisecond second sec minute min hour limit allowance period
    interval long longer maximum max default custom specified configured allotted allowed given global set exceed
    exceeding reached occurred took take wait waiting awaiting

    suite case example node parent subtest setup teardown setting tearing down method function callback async
    asynchronous future task operation command process build execution context event loop thread target page
    locator selector element lambda expression predicate observable resolution mock pytest junit jasmine jest testng

    run running ran start end finish complete completion call invoke return resolve reject rejection fulfilled
    satisfied met pending done terminated killed interrupted closed pass plan planned perform missing risky marked
    via block epic exit execute encountered unexpectedly normally eventually retry attempt ensure reason unspecified
    unknown removed completing child script coroutine navigation sleep stopped once calling accept another signal
    abnormally forked vm executor class blocking nanosecond vitest gradle java

    actual got get received found find value object array string number boolean list collection type instance argument
    result content text property length size count item key true false null nil undefined empty equal equality deep
    deeply strictly same identical differ different difference match mismatch matching contain include exist greater
    above below visible hidden exception throw thrown raise unexpected success succeed nothing zero diff message
    name trigger warn warning stored
"""
_VOCABULARY = {*_OF_A_TEST, *_OF_FAILING, *_OTHER_WORDS.split()}

_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")
# Only a runner tells of what became of the test itself.
_TELLS_OF_THE_TEST = re.compile(
    r"(?i)(?:(?:the|this|a) )?(?:test|spec|hook) (?:was|did|has|(?!failed)\w+ed) [^:]*$"
)
_ADVICE = re.compile(r"(?:If|For|Use|Add|Please|Try|Consider|Ensure|Make|See|To|You|This|Call log|Learn)\b")
_PLACEHOLDER_OR_CALLER = re.compile(r'<[^<>]*>|^thrown: "|^[a-z]\w*\.\w+: ')
# A runner names what it ran, or one of its own settings. An assertion also quotes what it compared.
_NAME = re.compile(r"\w*\((?:[^()]|\([^()]*\))*\)|`[^`]*`|(?<!\S)[^\s'\"]*[\w$)][.#$][\w$]\S*")
_VALUE = re.compile(r"""(?<!\w)(?:'.*?'|".*?")(?!\w)|\[.*\]|\{.*\}|=+>?|\b[a-z]+[A-Z_]\w*|(?<=\bspy )\S+""")
_QUOTES = re.compile(r"""(?<!\w)['"`]\w|=""")
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z]+(?:'t)?|[A-Z]+(?![a-z])")  # also within a name in camel case


def stock_wording(masked: str, *, is_a_check: bool) -> str | None:
    """Return a stock message's words without its values, or None if it is no such message.

    All time limits have one wording. An assertion's words are stock only in a check.
    """
    first, *later = _SENTENCE_END.split(_PLACEHOLDER_OR_CALLER.sub(" ", masked))
    advice = next((n for n, sentence in enumerate(later) if _ADVICE.match(sentence)), len(later))
    text = " ".join([first, *later[:advice]])
    if not is_a_check:
        return _TIMEOUT if _is_a_time_limit(_stock_words(text)) else _wording_about_the_test(text)
    words = _stock_words(_NAME.sub(" ", _VALUE.sub(" ", text)))
    if not _OF_A_TEST.isdisjoint(words):
        return _TIMEOUT if _is_a_time_limit(words) else " ".join(words)
    # In any other message, what is quoted is what it is about.
    if _is_a_time_limit(_stock_words(_NAME.sub(" ", text))):
        return _TIMEOUT
    words = _stock_words(text)
    if not _OF_FAILING.isdisjoint(words):
        return " ".join(words)
    return _wording_about_the_test(text)


def _wording_about_the_test(text: str) -> str | None:
    return " ".join(_WORD.findall(text)) if _TELLS_OF_THE_TEST.match(text) else None


def _is_a_time_limit(words: list[str]) -> bool:
    return "expect" not in words and bool(_TIME_LIMIT.search(" ".join(words)))


def _stock_words(text: str) -> list[str]:
    """Return the words as the vocabulary has them, or nothing if it lacks one or something is quoted."""
    if _QUOTES.search(text):
        return []
    words = []
    for word in map(str.lower, _WORD.findall(text)):
        forms = word, *(word.removesuffix(ending) for ending in ("s", "es", "d", "ed"))
        known = next((form for form in forms if form in _VOCABULARY), None)
        if known is None:
            return []
        words.append(known)
    return words
