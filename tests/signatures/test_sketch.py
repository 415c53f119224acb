"""Texts with one sketch stand for each other in the store, so they must have the same signatures."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitegen.signatures import Analyser
from sitegen.signatures.sketch import sketch
from sitegen.store import open_store
from tests.support import case, failure, traceback

MESSAGES = [
    "OSError: [Errno 98] Address already in use",
    "OSError: [WinError 32] The file is in use",
    "HTTPError: HTTP Error 503: the registry said no",
    "HTTPError: 404 Client Error for the page",
    "RuntimeError: the server said HTTP/1.1 502 to the request",
    "RuntimeError: the worker ended with exit code -11 after 12 tries",
    "RuntimeError: the worker got signal 9 and status=137",
    "RuntimeError: curl: (28) gave up on port 8080",
    "RuntimeError: no kernel for float16 on sm_80 in 3 tries",
    "RuntimeError: the child ended with 0xc0000005 at 0x7f3a9c001230",
    "DatabaseError: ORA-00060 was met, with SQLSTATE[40001] and HRESULT 0x80070005",
    "ImportError: libcuda.so.1 cannot be opened",
    "KeyError: 'request-1a2b3c4d was lost by worker 7'",
]


def ids(text):
    return [signature.id for signature in Analyser().analyse(text, "test_total").signatures]


@given(st.sampled_from(MESSAGES), st.data())
def test_a_changed_digit_changes_the_sketch_or_leaves_the_signature(message, data):
    text = traceback(message)
    for digit in re.finditer(r"\d", text):
        other = f"{text[: digit.start()]}{data.draw(st.integers(1, 9))}{text[digit.end() :]}"
        assert sketch(other) != sketch(text) or ids(other) == ids(text), other


@pytest.mark.parametrize(("varying", "most"), [("port {n} at 0x7f00a{n:07}", 3), ("the {word}", 4 + 3)])
def test_few_texts_are_kept_however_they_vary(sitegen, varying, most):
    for n in range(20):
        detail = varying.format(n=4000 + n, word="x" * (n + 1))
        sitegen.add_results(case("test_add", failure(f"OSError: the till is away\n{detail}")))
    with open_store(sitegen.folder / ".sitegen/store.db") as store:
        assert len(store.history.samples()) == most


def test_a_digit_in_a_frames_name_counts_and_one_in_its_line_does_not():
    four, six = (traceback("IndexError").replace("in total", f"in connect_ipv{n}") for n in (4, 6))
    assert sketch(four) != sketch(six)
    assert sketch(four) == sketch(four.replace("line 40", "line 41"))


@pytest.mark.parametrize(
    "codes", [("ORA-00060", "ORA-12541"), ("SQLSTATE 40001", "SQLSTATE 23505"), ("0x80070005", "0x8007000E")]
)
def test_the_codes_of_databases_and_of_windows_tell_errors_apart(codes):
    one, other = (traceback(f"DatabaseError: the call failed with {code}") for code in codes)
    assert (ids(one) != ids(other), sketch(one) != sketch(other)) == (True, True)
