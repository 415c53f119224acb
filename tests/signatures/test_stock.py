"""A message that a runner or an assertion library wrote joins no other test. One that the project wrote does."""

import pytest

from sitegen.signatures import Analyser

IN_NODE = "\n    at listOnTimeout (node:internal/timers:581:17)"
IN_JAVA = "\n\tat java.base/java.lang.Thread.sleep(Thread.java:4)"

JAVASCRIPT = [
    'Error: Timeout of 2000ms exceeded. For async tests and hooks, ensure "done()" is called; if returning a '
    "Promise, ensure it resolves. (/src/a.spec.js)",
    "Error: timeout of 2000ms exceeded. Ensure the done() callback is being called in this test.",
    "Error: done() called multiple times",
    "Error: Timeout - Async function did not complete within 5000ms (set by jasmine.DEFAULT_TIMEOUT_INTERVAL)",
    "Error: Timeout - Async callback was not invoked within timeout specified by jasmine.DEFAULT_TIMEOUT_INTERVAL.",
    "Error: Expected spy save to have been called.",
    "Error: Expected function to throw an exception.",
    'Error: thrown: "Exceeded timeout of 5000 ms for a hook.',
    "Error: Hook timed out in 10000ms.\nIf this is a long-running hook, pass a timeout value as the last argument.",
    "Error: Snapshot `renders 1` mismatched",
    "Error: Test timeout exceeded",
    "Error: Test finished without running any assertions",
    "Error: Promise returned by test never resolved",
    "AssertionError: Planned for 2 assertions, but got 1.",
    "Error: Test took longer than 3000ms; test timed out.",
    "Error [ERR_TEST_FAILURE]: test timed out after 100ms",
    "Error: test did not finish before its parent and was cancelled",
    "Error: Promise resolution is still pending but the event loop has already resolved",
    "AbortError: The operation was aborted",
    "AssertionError: Timed out retrying after 4000ms: Expected to find element: `.row`, but never found it.",
    "AssertionError: Timed out retrying after 4000ms: expected '<div>' to be 'visible'",
    "AssertionError: Timed out retrying after 4000ms: Expected <div> not to exist in the DOM, but it was "
    "continuously found.",
    "CypressError: Timed out retrying after 5000ms: `cy.wait()` timed out waiting `5000ms` for the 1st request to "
    "the route: `load`. No request ever occurred.",
    "CypressError: `cy.task('seed')` timed out after waiting `60000ms`.",
    "TimeoutError: locator.click: Timeout 30000ms exceeded.",
    "Error: page.goto: Test timeout of 30000ms exceeded.",
    "Error: locator.click: Target page, context or browser has been closed",
    'Error: "beforeAll" hook timeout of 30000ms exceeded.',
    "Error: Timeout 5000ms exceeded while waiting on the predicate",
]
JAVA = [
    "org.junit.runners.model.TestTimedOutException: test timed out after 100 milliseconds",
    "java.util.concurrent.TimeoutException: setUp() timed out after 5 seconds",
    "org.opentest4j.AssertionFailedError: execution exceeded timeout of 100 ms by 12 ms",
    "org.testng.internal.thread.ThreadTimeoutException: Method a.B.run() didn't finish within the time-out 100",
    "org.awaitility.core.ConditionTimeoutException: Condition with a.B was not fulfilled within 10 seconds.",
    "java.lang.AssertionError: The following asserts failed:",
]
OTHERS = [
    "RSpec::Expectations::MultipleExpectationsNotMetError",
    "RSpec::Expectations::MultipleExpectationsNotMetError: Got 2 failures from failure aggregation block.",
    "RSpec::Core::MultipleExceptionError",
    "Timeout::Error: execution expired",
    "Failure:\nCartTest#test_a [a_test.rb:4]:\nEpic Fail!",
    "Failure:\nCartTest#test_a [a_test.rb:4]:\n--- expected\n+++ actual\n@@ -1 +1 @@",
    "Failure:\nCartTest#test_a [a_test.rb:4]:\n[KeyError] exception expected, not\nClass: <IOError>",
    "This test did not perform any assertions",
    "Execution aborted after 10 seconds",
    "Test execution timed out after 5000 milliseconds",
    "Test exceeded Timeout value of 2000ms",
    "Test 'Runs' exceeded execution timeout period.",
    "System.Threading.Tasks.TaskCanceledException: A task was canceled.",
    "Multiple failures or warnings in test:",
    "E   Failed: Timeout >30.0s",
    "E   Failed: Timeout (>30.0s) from pytest-timeout.",
    "panic: test timed out after 10m0s",
    "    a_test.go:9: context deadline exceeded",
    "    a_test.go:9: timed out waiting for the condition",
    "process aborted with signal 6 (SIGABRT)",
    "test failed due to a timeout",
    "** (ExUnit.TimeoutError) test timed out after 60000ms. You can change the timeout:",
    "Test exceeded execution time allowance of 1 minute",
    "    a_test.go:9: Condition never satisfied",
    "Minitest::Assertion: Expected true to not be truthy.",
    "PHPUnit\\Framework\\ExpectationFailedException",
    "java.lang.Exception: Test abandoned because suite timeout was reached.",
    "Error: Timed out in waitFor.",
]


def signatures(text, tests=("ranks the titles first", "resumes a broken upload")):
    return [Analyser().analyse(text, test).signatures[0] for test in tests]


@pytest.mark.parametrize(
    "text",
    [*JAVASCRIPT, *(each + IN_NODE for each in JAVASCRIPT), *(each + IN_JAVA for each in JAVA), *OTHERS],
)
def test_a_stock_message_joins_no_other_test(text):
    one, other = signatures(text)
    assert one.id != other.id


@pytest.mark.parametrize(
    "text",
    [
        "Error: Timeout of 2000ms exceeded while connecting to the broker",
        "Error: Test failed. The scratch database refused the login.",
        "AssertionError: expected the scratch database to be running",
        "RuntimeError: timed out waiting for 'payments'",
        "RuntimeError: Expected 'cuda' but got 'cpu'",
        "Error: Test failed because the scratch database is down",
        "Error: test database was dropped",
        "KeyError: 'timeout'",
        "TypeError: callback is not a function",
        "Error: done is not a function",
        "Error: Cannot find module 'expect'",
        "NameError: name 'time' is not defined",
        "ValueError: time must not be empty",
        "Redis::TimeoutError: Connection timed out",
    ],
)
def test_a_message_with_a_word_of_its_own_joins_other_tests(text):
    one, other = signatures(text + IN_NODE)
    assert one.id == other.id


def test_a_tests_time_limits_are_one_signature_whatever_their_wording():
    texts = "Error: Test timeout exceeded", "Error: Timeout of 20ms exceeded. For async tests, call done()."
    assert len({signatures(text + IN_NODE)[0].id for text in texts}) == 1


@pytest.mark.parametrize("label", ["[It]", "[sig-node]", "[api] [slow]"])
def test_a_bracket_that_begins_a_name_is_no_parameter(label):
    one, other = signatures(
        "AssertionError: 1 != 2", [f"{label} Quota counts pods", f"{label} Proxy answers"]
    )
    assert one.id != other.id
