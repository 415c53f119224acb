import json

import pytest

from sitegen.signatures import Analyser
from tests.support import case, failure, junit, traceback


def signature(error, test="test_total", function="test_total"):
    return Analyser().analyse(traceback(error, function), test).signatures[0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("OSError: no file /tmp/tmpab12cd34/a.bin", r"OSError: no file C:\Temp\x\b.bin"),
        ("ValueError: <Cart at 0x7f00aa> is closed", "ValueError: <Cart at 0x55bb11> is closed"),
        (
            "OSError: workers 1, 22 died at 2026-01-02 03:04:05",
            "OSError: workers 333 died at 2025-11-12 13:14:15",
        ),
        ("OSError: no route to 10.0.0.1:80 in 1.5s", "OSError: no route to 192.168.1.20:4431 in 300ms"),
        ("KeyError: 'buffer12'", "KeyError: 'buffer7'"),
        ("a.b.QuotaError: 2.00 GiB is too much", "c.QuotaError: 512 bytes is too much"),
        (
            "NameError: name 'totl' is not defined",
            "NameError: name 'totl' is not defined. Did you mean: 'total'?",
        ),
    ],
)
def test_volatile_values_do_not_split_a_cause(one, other):
    assert signature(one, "test_a").id == signature(other, "test_b").id


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("RuntimeError: no kernel for 'aten::add'", "RuntimeError: no kernel for 'aten::mul'"),
        ("RuntimeError: float16 is not supported", "RuntimeError: float64 is not supported"),
        ("OSError: [Errno 98] cannot bind", "OSError: [Errno 13] cannot bind"),
        ("HTTPError: 503 Server Error", "HTTPError: 500 Server Error"),
        (
            "ImportError: /a/b.so: undefined symbol: _ZN4shop3addEv",
            "ImportError: /a/b.so: undefined symbol: _ZN4shop3subEv",
        ),
        ("TypeError: no price given", "ValueError: no price given"),
    ],
)
def test_what_tells_problems_apart_is_kept(one, other):
    assert signature(one).id != signature(other).id


@pytest.mark.parametrize(
    "error",
    [
        "AssertionError",
        "AssertionError: False is not true",
        "AssertionError: 1 != 2",
        "AssertionError: 'red' != 'green'",
        "AssertionError: Lists differ: [1] != [2]",
        "AssertionError: Tensor-likes are not close!",
        "AssertionError: assert total == 3",
        "AssertionError: ValueError not raised",
        "TimeoutError",
        "TimeoutError: timed out",
        "RuntimeError: Process 0 terminated or timed out after 300.1 seconds",
        "KeyError: 17",
    ],
)
def test_a_message_that_says_nothing_groups_only_within_one_test_function(error):
    def id_in(test):
        return Analyser().analyse(error, test).signatures[0].id

    assert id_in("test_add_cpu_float32 (__main__.TestOpsCPU)") == id_in(
        "t.py::TestOpsCUDA::test_add_cuda_int8[2]"
    )
    assert id_in("test_add (TestOps)") != id_in("test_mul (TestOps)")
    assert id_in("test_add (TestOps)") != id_in("test_add (TestCart)")


def test_the_authors_own_words_make_an_assertion_say_something():
    error = "AssertionError: {} != 2 : the lease was renewed twice"
    assert (
        signature(error.format(1), "test_a", "test_a").id == signature(error.format(5), "test_b", "test_b").id
    )


def test_a_slip_groups_within_the_function_that_made_it():
    error = "IndexError: list index out of range"
    assert signature(error, "test_a", "test_a").id == signature(error, "test_b", "test_b").id
    assert (
        signature(error).id
        != Analyser().analyse(traceback(error).replace("in total", "in pay")).signatures[0].id
    )


def test_outside_any_test_it_takes_the_same_job_and_stack():
    def id_in(job, function):
        return Analyser().analyse(traceback("AssertionError", function), job=job).signatures[0].id

    assert id_in("docs", "main") == id_in("docs", "main")
    assert len({id_in("docs", "main"), id_in("lint", "main"), id_in("docs", "publish")}) == 3


JAVA = "{}: outer\n\tat a.B.c(B.java:1)\n{}: java.io.IOException: inner\n\tat a.B.d(B.java:2)\n"


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        (JAVA.format("a.b.TopException", "Caused by"), "IOException: inner"),
        (JAVA.format("a.b.TopException", "Caused"), "TopException: outer"),
        ("a.cc(3,1): error C2065: 'x': undeclared [C:\\a.vcxproj]", "error C2065: 'x': undeclared"),
        (
            "ld: a.o: undefined reference to `pay()'\ncollect2: error: ld returned 1 exit status",
            "undefined reference to `pay()'",
        ),
        ("Fatal Python error: Segmentation fault\n\nThread 0x1:\n", "Fatal Python error: Segmentation fault"),
        ("not ok 1 a/test-b\n  severity: fail\n  exitcode: -15\n  stack: |-\n    timeout\n", "timeout"),
        ("not ok 1 a/test-b\n  severity: crashed\n  exitcode: -11\n", "severity: crashed, exitcode: -11"),
        ("# Fatal error in , line 0\n# Check failed: page != nullptr.\n", "Check failed: page != nullptr."),
        ("thread 'a' panicked at 'no price', src/a.rs:1:5", "panic: no price"),
        (
            "    a_test.go:9:\n        \tError Trace:\ta.go:9\n        \tError:\tShould be true\n",
            "Should be true",
        ),
    ],
)
def test_other_formats(text, headline):
    assert Analyser().analyse(text).signatures[0].headline == headline


def explained(sitegen, error, test="test_a"):
    return json.loads(sitegen("explain", "-", "--json", "--test", test, stdin=error).stdout)


def test_the_config_corrects_masks_wrappers_and_generic_messages(sitegen):
    masks, wrappers = {"tenant": r"tenant-\w+"}, ["HarnessError"]
    sitegen.configure(signatures={"masks": masks, "wrappers": wrappers, "generic": ["scenario went wrong"]})
    assert explained(sitegen, "KeyError: tenant-blue")["headline"] == "KeyError: <tenant>"
    assert (
        explained(sitegen, "HarnessError: see below\nOSError: disk is slow")["headline"]
        == "OSError: disk is slow"
    )
    vague = [
        explained(sitegen, "RuntimeError: scenario went wrong", test)["signature"]
        for test in ("test_a", "test_b")
    ]
    assert vague[0] != vague[1]


def test_rules_merge_and_name_signatures_and_the_page_says_so(sitegen):
    errors = ["OSError: port is taken", "BindError: cannot listen", "KeyError: 'sku'", "KeyError: 'ean'"]
    ids = [explained(sitegen, error)["signature"] for error in errors[2:]]
    rules = [
        {"name": "Port clash", "match": "port is taken|cannot listen"},
        {"name": "Old catalogue", "ids": ids},
    ]
    sitegen.add_results(*(case(f"test_{n}", failure(error)) for n, error in enumerate(errors)))
    sitegen.configure(signatures={"rules": rules})
    sitegen("build")
    found = {each["headline"]: each for each in sitegen.json("api/v1/signatures.json")["signatures"]}
    assert {name: len(each["tests"]) for name, each in found.items()} == {"Port clash": 2, "Old catalogue": 2}
    assert found["Old catalogue"]["id"] == ids[0]
    assert "The rule “Port clash”" in sitegen.text(found["Port clash"]["url"])


def test_explain_says_why_in_words_and_in_batches(sitegen):
    output = sitegen("explain", sitegen.write("failure.txt", traceback("AssertionError: 1 != 2"))).stdout
    assert "Line 6" in output
    assert "only within test_total" in output
    rows = "\n".join(json.dumps({"id": n, "text": "KeyError: 'sku'", "test": None}) for n in (1, 2))
    first, second = map(json.loads, sitegen("explain", "--batch", "-", stdin=rows).stdout.splitlines())
    assert first | {"id": 2} == second
    assert "Line 1" in sitegen("explain", "--batch", "-", stdin="[]", exit_code=1).stderr
    assert "is empty" in sitegen("explain", "-", stdin="", exit_code=1).stderr


def test_explain_reads_a_report(sitegen):
    report = junit(case("test_a", failure("OSError: 1 < 2")), case("test_b", failure("OSError: no till")))
    assert "OSError: 1 < 2" in sitegen("explain", "-", stdin=report).stdout
    assert explained(sitegen, report, "test_b")["headline"] == "OSError: no till"
    assert "holds no failure" in sitegen("explain", "-", stdin=junit(case("test_a")), exit_code=1).stderr


@pytest.mark.parametrize(
    ("error", "thrower"),
    [
        ("shop.ParseException: no price", "shop.ParseException.from(ParseException.java:9)"),
        (
            "java.lang.StringIndexOutOfBoundsException: String index out of range: 3",
            "java.lang.String.charAt(String.java:9)",
        ),
    ],
)
def test_what_throws_for_many_callers_does_not_join_them(error, thrower):
    texts = (f"{error}\n\tat {thrower}\n\tat shop.{name}.read({name}.java:5)" for name in ("Till", "Shelf"))
    assert len({Analyser().analyse(text, "reads").signatures[0].id for text in texts}) == 2
