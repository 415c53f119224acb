"""Stock messages: those that a test runner or an assertion library wrote, and that say nothing about the cause.

Every runner has its own sentences, but they all draw on one small vocabulary. A project's message needs some other
word, for the thing that went wrong.
"""

import re

TIMEOUT = "timeout"

# A stock message speaks of a time limit, or has one of the words of testing.
_TIME_LIMIT = re.compile(r"timeout|timed? out|time (?:limit|allowance)|deadline|execution expired|within")
_OF_TESTING = frozenset(
    """
    test spec hook assert assertion expect expectation expecting should fail failure aborted cancelled canceled called
    promise observable snapshot mock spy wanted truthy falsy target
    """.split()
)
_OTHER_WORDS = frozenset(
    """
    a an the this that these it its some any all no not none one only other more most least less multiple several each
    following both and or but because if as than of to in into on at by for from with within without after before
    during while until up out over too so still yet never ever already here there where when which what instead

    is are was were be been being has have had do does did can could cannot would will may must
    isn't wasn't didn't doesn't don't hasn't couldn't

    time timed timeout deadline expired elapsed ms millisecond second sec minute min hour limit allowance period interval long longer maximum max default custom
    specified configured allotted allowed given global set exceed exceeding reached occurred took take wait waiting
    awaiting

    suite case example node parent subtest fixture setup teardown setting tearing down method function callback async
    asynchronous future task operation command process build execution context condition event loop thread page
    browser locator selector element lambda expression predicate resolution pytest junit jasmine jest testng

    run running ran start end ended finish finished complete completed completion call invoke invoked return resolve
    resolved reject rejection fulfilled satisfied met pending done terminated killed interrupted closed
    pass plan planned perform missing risky marked via aggregation block epic

    actual got get received found find value object array string number boolean list collection type instance argument
    result content text property length size count item key true false null nil undefined empty
    equal equality deep deeply strictly same identical differ different difference match mismatch matching contain include
    exist greater above below close visible hidden error exception throw thrown raise raised
    unexpected success succeed nothing zero diff message name trigger triggered warn warning stored
    """.split()
)
_VOCABULARY = _OF_TESTING | _OTHER_WORDS

_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")
_ADVICE = re.compile(r"(?:If|For|Use|Add|Please|Try|Consider|Ensure|Make|See|To|You|This|Call log|Learn)\b")
_PLACEHOLDER = re.compile(r"<[^<>]*>")
# A runner names the call that failed, or one of its own settings. An assertion also quotes what it compared.
_NAME = re.compile(r"\w*\((?:[^()]|\([^()]*\))*\)|`[^`]*`|(?<!\S)[^\s'\"]*[\w$)][.#$][\w$]\S*")
_VALUE = re.compile(r"""(?<!\w)(?:'.*?'|".*?")(?!\w)|\[.*\]|\{.*\}|\b[a-z]+[A-Z_]\w*|(?<=\bspy )\S+""")
_WORD = re.compile(r"[^\W\d]+(?:'t)?")
_ENDING = re.compile(r"(?:e?s|e?d)$")


def stock_wording(masked: str, *, is_a_check: bool) -> str | None:
    """Return a stock message's words without its values, or TIMEOUT for any time limit. None: it is no such message."""
    first, *later = _SENTENCE_END.split(masked.removeprefix('thrown: "'))
    text = _PLACEHOLDER.sub(" ", " ".join([first, *_before_advice(later)]))
    if is_a_check:
        words = _words(_NAME.sub(" ", _VALUE.sub(" ", text)))
        if _VOCABULARY.issuperset(words) and not _OF_TESTING.isdisjoint(words):
            wording = " ".join(words)
            return TIMEOUT if _TIME_LIMIT.search(wording) and "expect" not in words else wording
        text = _NAME.sub(" ", text)
    words = _words(text)
    if _VOCABULARY.issuperset(words) and _TIME_LIMIT.search(" ".join(words)) and not text.startswith("'"):
        return TIMEOUT
    return None


def _words(text: str) -> list[str]:
    return [_known_form(word) for word in _WORD.findall(text.lower())]


def _before_advice(sentences: list[str]) -> list[str]:
    end = next((n for n, sentence in enumerate(sentences) if _ADVICE.match(sentence)), len(sentences))
    return sentences[:end]


def _known_form(word: str) -> str:
    forms = word, word[:-1] if word.endswith(("s", "d")) else word, _ENDING.sub("", word)
    return next((form for form in forms if form in _VOCABULARY), word)
