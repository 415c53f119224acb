"""Errors whose first line is not their message: Gomega's, Minitest's, doctests' and pytest's."""

import doctest
import textwrap

import pytest

from sitegen.signatures import Analyser

PLACE = "In [It] at: /src/test/e2e/volume.go:41 @ 12/11/26 08:00:03.120\n"
UNEQUAL = "Expected\n    <v1.Phase>: Pending\nto equal\n    <string>: Bound\n"
ATTACHED = "volume is still attached elsewhere"
FIELDS = f'{{\n        s: "{ATTACHED}",\n    }}'


def signature(text, test="binds the first volume"):
    return Analyser().analyse(text, test).signatures[0]


def in_console(failure):
    return (
        "• [FAILED] [45.002 seconds]\nVolume [It] is bound\n/src/test/e2e/volume.go:30\n\n  Timeline >>\n"
        "  [FAILED] in [It] - /src/test/e2e/volume.go:41 @ 12/11/26 08:00:03.120\n  << Timeline\n\n"
        + textwrap.indent(f"[FAILED] {failure}{PLACE}", "  ")
        + "------------------------------\n\nSummarizing 1 Failure:\n  [FAIL] Volume [It] is bound\n"
    )


LAYOUTS = [
    lambda failure: f"[FAILED] {failure}{PLACE}",
    lambda failure: f"[FAILED] {failure}{PLACE}".replace("\n", "\r\n"),
    lambda failure: f"{{ failed [FAILED] {failure}{PLACE}}}",
    in_console,
    lambda failure: failure,
    lambda failure: f"/src/test/e2e/volume.go:30\n{failure}/src/test/e2e/volume.go:41\n",
    lambda failure: (
        f"--- FAIL: TestBind (0.1s)\n    bind_test.go:9: \n{textwrap.indent(failure, ' ' * 8)}FAIL\n"
    ),
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("failure", "headline", "is_generic"),
    [
        (UNEQUAL, "Expected Pending to equal Bound", True),
        (
            f"Timed out after 45.000s.\n{UNEQUAL}",
            "Timed out after <duration>. Expected Pending to equal Bound",
            True,
        ),
        (
            f"Timed out after 1.001s.\nThe function passed to Eventually failed at /src/a.go:9 with:\n{UNEQUAL}",
            "Timed out after <duration>. Expected Pending to equal Bound",
            True,
        ),
        (
            "no claim yet\nExpected\n    <bool>: false\nto be true\n",
            "no claim yet Expected false to be true",
            True,
        ),
        (
            'Expected\n    <[]string | len:1, cap:1>: [\n        "east",\n    ]\nto contain element matching\n'
            "    <string>: west\n",
            'Expected [ "east", ] to contain element matching west',
            True,
        ),
        (
            f"Unexpected error:\n    <*errors.errorString | 0xc000412c10>: \n    {ATTACHED}\n    {FIELDS}\noccurred\n",
            ATTACHED,
            False,
        ),
        (
            f"resizing\nExpected error:\n    <*errors.errorString | 0xc000412c10>: {FIELDS}\n    {ATTACHED}\n"
            "not to have occurred\n",
            ATTACHED,
            False,
        ),
    ],
)
def test_gomega(layout, failure, headline, is_generic):
    analysis = Analyser().analyse(layout(failure), "binds the first volume")
    [found] = analysis.signatures
    assert (found.headline, found.is_generic, analysis.recognised) == (headline, is_generic, True)


def test_gomegas_values_are_in_the_line_and_not_in_the_id():
    one, other = (
        signature(f"[FAILED] Expected\n    <int>: {n}\nto equal\n    <string>: pod-{name}\n{PLACE}")
        for n, name in [(4, "red"), (7, "blue")]
    )
    assert (one.line, one.id) == ("Expected 4 to equal pod-red", other.id)


def test_a_long_value_leaves_room_for_the_expected_one():
    page = "a line of the page\n\n    " * 30
    text = (
        f"[FAILED] Expected\n    <string>: {page}end\nto contain substring\n    <string>: northwest\n{PLACE}"
    )
    assert signature(text).headline.endswith("… to contain substring northwest")


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        (f"[FAILED] the pod never became ready\n{PLACE}", "the pod never became ready"),
        (
            f"[FAILED] Expected an error to have occurred.  Got:\n    <nil>: nil\n{PLACE}",
            "Expected an error to have occurred. Got: nil",
        ),
        (
            f'[FAILED] Expected object to be comparable, diff:   string(\n- \t"red",\n+ \t"blue",\n  )\n{PLACE}',
            'Expected object to be comparable, diff: string( - "red", + "blue", )',
        ),
        (f"[TIMEDOUT] A spec timeout occurred\n{PLACE}", "A spec timeout occurred"),
        (f"[PANICKED] Test Panicked\n{PLACE}\nno such zone\n\nFull Stack Trace\n", "panic: no such zone"),
    ],
)
def test_other_failures_of_ginkgo(text, headline):
    assert signature(text).headline == headline


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "heading",
    [
        "Failure:\nCartTest#test_adds [test/cart_test.rb:9]:\n",
        "  1) Failure:\nShop cart::when full#test_0001_adds a line [C:/my shop/cart_test.rb:9]:\n",
        "\nFailure:\ntest_adds(CartTest) [/ci/test/cart_test.rb:9]:\n",
        "Failure:\ntest_0001_adds a line(Minitest::Result) [cart_test.rb:9]:\n",
        "Failure:\nadds a line [cart_test.rb:9]:\n",
        "the till...\nFailure:\ntest_adds(CartTest) [cart_test.rb:9]:\n",
        "Failure:\n",
        " FAIL CartTest#test_adds (0.12s)\n        ",
        "Failure: test_adds(CartTest)\ncart_test.rb:9:in `test_adds'\n      8:   def test_adds\n  =>  9:     add\n",
    ],
)
def test_minitests_label_is_not_the_failure(heading, newline):
    assert signature(f"{heading}the till is shut\n".replace("\n", newline)).headline == "the till is shut"


@pytest.mark.parametrize(
    "heading",
    [
        "Error:\nCartTest#test_adds:\n",
        "Error:\ntest_adds(CartTest):\n",
        "Error:\n",
        "Error: test_adds(CartTest): ",
        "ERROR CartTest#test_adds (0.12s)\nMinitest::UnexpectedError:         ",
    ],
)
def test_minitests_label_is_not_the_error(heading):
    text = f"{heading}Till::Closed: come back later\n    cart.rb:4:in 'add'\n"
    assert signature(text).headline == "Till::Closed: come back later"


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        (
            "Error: upload failed\nthe bucket is full\n    at put (a.js:1:2)",
            "Error: upload failed the bucket is full",
        ),
        (
            "a.b.PutException: no upload\nBucket: full\n\tat a.B.c(B.java:1)",
            "PutException: no upload Bucket: full",
        ),
        (
            "OSError: the upload was refused\nas the bucket is full",
            "OSError: the upload was refused as the bucket is full",
        ),
        ("OSError: the upload was refused\nCleaning up", "OSError: the upload was refused"),
        ("AssertionError: the cart lost a line\nassert 1 == 2", "AssertionError: the cart lost a line"),
        ('Failure:\nA#test_a [a.rb:1]:\nExpected: "red"\n  Actual: "blue"', 'Expected: "red" Actual: "blue"'),
    ],
)
def test_a_message_of_two_lines_is_whole(text, headline):
    assert signature(text).headline == headline


@pytest.mark.parametrize(
    "text",
    [
        ">   assert sum(n for n in lines) == 4\nE   assert 3 == 4\nE    +  where 3 = sum(<generator object>)",
        "assert 3 == 4\n +  where 3 = sum(<generator object>)",
        "assert 3 == 4  +  where 3 = sum(<generator object>)",
        "E   assert 3 == 4 + where 3 = sum(<generator object>)",
        "FAILED t.py::test_sum[a - b] - assert 3 == 4",
    ],
)
def test_a_bare_assertion_is_shown_without_its_explanation(text):
    found = signature(text)
    assert (found.headline, found.line) == ("AssertionError: assert <n> == <n>", "assert 3 == 4")


def test_an_assertion_without_values_is_shown_as_its_statement():
    text = ">       assert all(paid)\nE       assert False\nE        +  where False = all([0])"
    assert signature(text).line == "assert all(paid)"


def test_a_summary_that_was_cut_short_joins_no_other_test():
    text = "FAILED t.py::test_a - RuntimeError: the..."
    assert signature(text, "test_adds_a_line").id != signature(text, "test_takes_a_coin").id


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (">>> 1 + 1\n2\n>>> 2 * 3\n7\n", "2 * 3: expected 7, got 6"),
        (">>> print('noise')\n", "print('noise'): expected nothing, got noise"),
        (">>> x = 1\nred\nblue\n", "x = 1: expected red blue, got nothing"),
        (
            ">>> print('a')  # doctest: +REPORT_NDIFF\nb\n",
            "print('a')  # doctest: +REPORT_NDIFF: expected b, got a",
        ),
    ],
)
def test_a_doctest_shows_its_example_and_both_outputs(pytester, source, line):
    pytester.maketxtfile(test_guide=source)
    [report] = pytester.inline_run().getfailures()
    printed = []
    test = doctest.DocTestParser().get_doctest(source, {}, "guide", "guide.txt", 0)
    doctest.DocTestRunner(verbose=False).run(test, out=printed.append)
    for text in (report.longreprtext, "".join(printed)):
        found = signature(text)
        assert found.line == line
        assert found.headline.startswith(f"DocTestFailure: {line.partition(', got')[0]}")


@pytest.mark.parametrize("message", ["{}", 'failed on teardown with "{}"'])
def test_a_raised_warning_is_one_error_in_any_test(message):
    text = message.format(
        "pytest.PytestUnraisableExceptionWarning: Exception ignored in: Pool.__del__\n\nmore"
    )
    one, other = (Analyser().analyse(text, test).signatures[0] for test in ("test_a", "test_b"))
    assert one.id == other.id
    assert one.headline == "PytestUnraisableExceptionWarning: Exception ignored in: Pool.__del__"


def test_a_bare_assertion_in_a_fixture_groups_only_within_its_test():
    text = 'failed on setup with "assert left == right"'
    assert len({Analyser().analyse(text, test).signatures[0].id for test in ("test_a", "test_b")}) == 2


def test_a_diff_shows_the_lines_that_differ_and_holds_no_error():
    same = "".join(f"   key{n}: 1\n" for n in range(9))
    diff = f"+ expected - actual\n\n{same}   Error: disk full\n  -end\n  +done\n"
    text = f"texts differ\n  {diff}\nAssertionError: expected 'a' to equal 'b'\n{diff}    at check (a.spec.js:3:1)"
    [signature] = Analyser().analyse(text, "compares").signatures
    assert signature.in_words == "AssertionError: expected 'a' to equal 'b' + expected - actual -end +done"


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        (
            'Error: thrown: Object {\n  "reason": "quota",\n}\n    at a.test.js:1:1',
            'thrown: Object { "reason": "quota", }',
        ),
        (
            "[Error [ERR_TEST_FAILURE]: token expired] { code: 'ERR_TEST_FAILURE', cause: 'token expired' }",
            "Error [ERR_TEST_FAILURE]: token expired",
        ),
    ],
)
def test_a_thrown_value_is_shown_whole_and_alone(text, headline):
    signature = Analyser().analyse(text, "pays").signatures[0]
    assert signature.headline == signature.in_words == headline
