import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from sitegen.signatures import Analyser
from sitegen.signatures.explanation import explain_text
from tests.support import traceback

REAL = [path.read_text("utf-8") for path in sorted((Path(__file__).parent / "real/output").glob("*.1.txt"))]
TEXTS = [
    *REAL,
    traceback("ValueError: <Cart object at 0x7f12> was read from /tmp/checkout.x/cart.json"),
    traceback("AssertionError: False is not true"),
    traceback("RuntimeError: [/tmp/checkout.x/net.cc:84] check at /tmp/checkout.x/a.cpp:12 failed"),
]
PREFIXES = [
    "2026-03-02T09:00:00.1234567Z ",
    "[2026-03-02T09:00:00.123Z] ",
    "Mar 02 09:00:00 ",
    "09:00:00 ",
    "[rank3]: ",
    "[rank0]:E0302 09:00:00.123000 4242 torch/run.py:71] ",
    "(Worker_1 pid=4242) ",
    "\x1b[0m",
    "\x1b_bk;t=1772442000000\x07",
    "#12 3.456 ",
]
FRAGMENTS = sorted(
    {line for text in TEXTS for line in text.splitlines()} | {"##[error]", "##[group]Run x", "E   x"}
)

folders = st.from_regex(r"(/[a-z][a-z0-9_-]{0,8}){1,4}", fullmatch=True)


def ids(text):
    return [signature.id for signature in Analyser().analyse(text, "test_total").signatures]


@given(
    st.sampled_from(TEXTS), st.lists(st.sampled_from(PREFIXES), max_size=3), st.sampled_from(["\n", "\r\n"])
)
def test_log_prefixes_never_change_an_id(text, prefixes, newline):
    assert ids("".join("".join(prefixes) + line + newline for line in text.splitlines())) == ids(text)


@given(st.sampled_from(TEXTS), folders, st.integers(1, 2**48), st.integers(1, 99_999))
def test_addresses_paths_and_line_numbers_never_change_an_id(text, folder, address, line):
    changed = re.sub(r"/tmp/checkout\.\w+|/ci/widgets", folder, text)
    changed = re.sub(r"0x[0-9a-f]+", hex(address), changed)
    changed = re.sub(r"(line |\.(?:js|cc|cpp|go|rs|java):)\d+", rf"\g<1>{line}", changed)
    assert ids(changed) == ids(text)


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(), max_size=30), st.text(max_size=40))
def test_no_input_crashes_it(lines, test):
    text = "\n".join(lines)
    for signature in Analyser().analyse(text, test).signatures:
        assert 0 < len(signature.headline) <= 200
    assert (explain_text([text], Analyser(), test) is None) == (not text.strip())
