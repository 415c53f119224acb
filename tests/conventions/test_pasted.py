"""An issue's error is found however it was pasted, and its sentences are never taken for one."""

import json
import textwrap

import pytest

from sitegen.conventions.body import excerpts_in
from sitegen.signatures import Analyser
from tests.support import traceback

FAILURES = {
    "[ RUN      ] Pool.Drains\ntest/pool_test.cc:88: Failure\nValue of: pool.idle()\n  Actual: false\nExpected: true": (
        "Value of: pool.idle() Actual: false Expected: true"
    ),
    "  1) Editor keeps the cursor:\n     Error: view state was disposed": "Error: view state was disposed",
    "[FAILED] Expected\n    <string>: Running\nto equal\n    <string>: Done\nIn [It] at: /src/jobs.go:53 @ 09:05": (
        "Expected Running to equal Done"
    ),
    "Error: upload failed\nthe bucket is full\n    at put (a.js:1:2)": "Error: upload failed the bucket is full",
    "Error: upload failed\nas the bucket is full": "Error: upload failed as the bucket is full",
    "OSError: the upload was refused:\nBucket full": "OSError: the upload was refused: Bucket full",
    'Error: expect(received).toBe(expected)\n\nExpected: "a"\nReceived: "b"\n\n    at a.test.js:1:2': (
        'expect(received).toBe(expected) Expected: "a" Received: "b"'
    ),
    "a.b.TillException: the till is shut\nat a.Till.open(Till.java:4)": "TillException: the till is shut",
    "--- FAIL: TestPay (0.1s)\n    pay_test.go:9: the cart is empty": "the cart is empty",
    "thread 'pay' panicked at src/a.rs:1:5:\nno price for the item": "panic: no price for the item",
    "Failure:\nCartTest#test_adds [cart_test.rb:9]:\nthe till is shut": "the till is shut",
    "  1) Cart adds\n     Failure/Error: add\n\n     Till::Closed:\n       come back": "Till::Closed: come back",
    "    def test_pay():\n>       pay()\nE       OSError: no till\n\nt.py:2: OSError": "OSError: no till",
    f"{traceback('OSError: the till is shut')}\nThe above exception was the direct cause of the following "
    f"exception:\n\n{traceback('RuntimeError: no sale')}": "OSError: the till is shut",
}
WAYS = {
    "bare": lambda text: f"Seen twice this week.\n\n{text}\n\nPlease have a look.\n\ncc @dev-a",
    "below its sentence": lambda text: f"It says:\n{text}",
    "quoted": lambda text: f"From the nightly run:\n\n{textwrap.indent(text, '> ', bool)}\n\nAny idea?",
    "indented": lambda text: f"See:\n\n{textwrap.indent(text, '    ')}\n\nAny idea?",
    "folded": lambda text: f"<details><summary>Log</summary>\n\n{text}\n\n</details>",
    "fenced": lambda text: f"```\n{text}\n```",
}


def errors_in(body):
    analyses = (Analyser().analyse(text, "test_pay") for text in excerpts_in(body))
    return [analysis.signatures[0].headline for analysis in analyses if analysis.recognised]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("failure", FAILURES)
def test_an_error_is_found(failure, way, newline):
    assert errors_in(WAYS[way](failure).replace("\n", newline)) == [FAILURES[failure]]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("It says\n\n`TypeError: no till`", "TypeError: no till"),
        ("```\nthe cart lost a line\nExpected: 1\n  Actual: 2\n```", "the cart lost a line"),
        ("cc @dev-a\n\n<details><summary>Log</summary>TypeError: no till</details>", "TypeError: no till"),
        ("**Error:** the till is shut", "Error: the till is shut"),
        ("- It says\n  > TypeError: no till", "TypeError: no till"),
        ("> > TypeError: no till", "TypeError: no till"),
        ("```cpp\na.cc:8: Failure\nValue of: idle()\n```", "Value of: idle()"),
        ("```\nCart adds FAILED\n\tExpected false to be true.\n```", "Expected false to be true."),
    ],
)
def test_other_ways_to_paste(body, error):
    assert errors_in(body) == [error]


@pytest.mark.parametrize(
    "body",
    [
        "The test timed out twice, and then it failed with SIGSEGV.",
        "> It failed again, with an error.\n\nI know.",
        "Expected behavior: it passes.\n\nActual behavior: it fails.",
        "### Error\n\nNone that I can see.",
        "Error:\n\n![screenshot](https://example.com/a.png)",
        "Failure:\nhttps://ci.example.com/runs/7",
        "**Error:** [log](https://ci.example.com/runs/7)",
        "**Error:**\n\nSee below.",
        "Error: https://ci.example.com/runs/7",
        "We raise a ValueError: that is on purpose.",
        "```python\ndef test_pay():\n    assert pay() == 1\n```",
    ],
)
def test_sentences_and_source_are_no_error(body):
    assert excerpts_in(body) == ()


def test_a_pasted_error_becomes_its_tests_cause(sitegen):
    issue = {
        "number": 7,
        "title": "DISABLED test/editor.test.js › Editor keeps the cursor",
        "body": "From the nightly run:\n\n>   1) Editor keeps the cursor:\n>     Error: view state was disposed",
        "state": "open",
        "html_url": "https://github.com/acme/widgets/issues/7",
        "created_at": "2026-01-01T10:00:00Z",
        "updated_at": "2026-01-01T10:00:00Z",
        "user": {"login": "maintainer", "type": "User"},
        "author_association": "MEMBER",
    }
    sitegen("import", sitegen.write("issues.jsonl", json.dumps(issue)))
    sitegen("build", "--offline")
    [cause] = sitegen.json("api/v1/signatures.json")["signatures"]
    assert cause["headline"] == "Error: view state was disposed"
