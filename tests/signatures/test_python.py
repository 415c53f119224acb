"""Real tracebacks from this interpreter and this pytest."""

import json
import subprocess
import sys

import pytest

from sitegen.signatures import Analyser
from sitegen.signatures.explanation import explain_text
from tests.support import traceback

PROGRAM = """
import multiprocessing, subprocess, sys

def read():
    raise OSError(24, "Too many open files")

def test_plain():
    read()

def test_cause():
    try:
        read()
    except OSError as error:
        raise RuntimeError("could not load") from error

def test_context():
    try:
        read()
    except OSError:
        raise RuntimeError("could not clean up")

def test_routine_lookup():
    try:
        {}["cached"]
    except KeyError:
        read()

def test_group():
    try:
        read()
    except OSError as error:
        errors = [error]
    raise ExceptionGroup("unhandled errors", errors)

def test_pool():
    with multiprocessing.Pool(1) as pool:
        pool.apply(read)

def test_child():
    child = subprocess.run([sys.executable, __file__, "test_plain"], capture_output=True, text=True)
    raise RuntimeError(f"Process 0 exited with error code 10 and exception:\\n{child.stderr}")

def test_one_line():
    raise RuntimeError("OSError: [Errno 24] Too many open files")

if __name__ == "__main__":
    globals()[sys.argv[1]]()
"""
CASES = [line[4:-3] for line in PROGRAM.splitlines() if line.startswith("def test_")]
HEADLINE = "OSError: [Errno 24] Too many open files"


def primary(text, test=""):
    return Analyser().analyse(text, test).signatures[0]


@pytest.mark.parametrize("case", CASES)
def test_the_root_of_a_native_traceback(tmp_path, case):
    (tmp_path / "program.py").write_text(PROGRAM)
    stderr = subprocess.run(
        [sys.executable, "program.py", case], capture_output=True, text=True, check=False
    ).stderr
    assert primary(stderr).headline == HEADLINE


@pytest.mark.parametrize("style", ["auto", "long", "short", "native"])
def test_every_pytest_style_gives_the_same_signature(pytester, style):
    pytester.makepyfile(test_program=PROGRAM)
    log = pytester.runpytest_subprocess(f"--tb={style}").stdout.str()
    assert explain_text([log], Analyser()).tests == [f"test_program.py::{case}" for case in CASES]
    found = {case: explain_text([log], Analyser(), case).signature.id for case in CASES}
    assert found == dict.fromkeys(CASES, primary(traceback(HEADLINE)).id)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: " ".join(text.split()),
        json.dumps,
        lambda text: text[text.index("cart.py") :],
        lambda text: text.splitlines()[-1],
        lambda text: "\n".join(line.strip() for line in text.splitlines()),
        lambda text: text.replace("OSError", "\x1b[1;31mOSError\x1b[0m"),
        lambda text: text.replace("OSError", "#x1B[31mOSError#x1B[0m"),
        lambda text: "not ok 1 cart\n  stack: |-\n" + "".join(f"    {line}\n" for line in text.splitlines()),
    ],
)
def test_a_damaged_traceback_keeps_its_signature(damage):
    text = traceback(HEADLINE)
    assert primary(damage(text)).id == primary(text).id


def test_a_footer_inside_a_key_errors_repr_is_no_part_of_it():
    footer = r"\n\nTo execute this test, run the following from the base repo dir:\n    python t.py A.{}"
    ids = {
        primary(traceback(f"KeyError: 'weights{footer.format(name)}'"), name).id
        for name in ("test_a", "test_b")
    }
    assert ids == {primary(traceback("KeyError: 'weights'")).id}


def test_unrelated_errors_are_several_signatures_and_a_dying_peer_is_not_the_first():
    errors = ["RuntimeError: Connection closed by peer", "ValueError: bad shard", "TypeError: no price"]
    signatures = Analyser().analyse("\n".join(map(traceback, errors))).signatures
    assert [signature.headline for signature in signatures] == errors[1:]


def test_an_error_that_was_only_logged_is_not_the_failure():
    text = f"{traceback('OSError: retrying')}\nFAIL: test_total (shop.TestCart)\n{traceback('AssertionError: 1 != 2')}"
    assert primary(text).headline == "AssertionError: <n> != <n>"


@pytest.mark.parametrize(
    "wrapper",
    [
        "Exception: Caused by sample input at index 3: x",
        "RuntimeError: Processes 0 2 exited with error code 10",
        "RuntimeError: test_cart failed!",
    ],
)
def test_a_wrapper_is_the_root_only_when_there_is_nothing_else(wrapper):
    assert primary(traceback(wrapper) + "\n" + traceback(HEADLINE)).headline == HEADLINE
    assert primary(traceback(wrapper), "test_a").id != primary(traceback(wrapper), "test_b").id
