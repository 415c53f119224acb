"""Exit codes and HTTP statuses tell failures apart, in any wording. Other numbers do not."""

import pytest

from sitegen.signatures import Analyser
from sitegen.signatures.sketch import sketch
from tests.support import traceback

EXITS = [
    "RuntimeError: the worker exited with {}",
    "RuntimeError: the worker exited ({})",
    "RuntimeError: the encoder ended: exit {}",
    "RuntimeError: the encoder's exit code was {}",
    "RuntimeError: the encoder gave up, rc={}",
    "RuntimeError: CompletedProcess(args=['encode'], returncode={})",
    "RuntimeError: the encoder finished with non-zero exit value {}",
    'RuntimeError: the pod is down: {{"exitCode": {}}}',
    "RuntimeError: worker died with exit code {}",
    "RuntimeError: The encoder did not write the file that it was asked for. It returned {}.",
    "CalledProcessError: Command 'encode' returned non-zero exit status {}.",
    "AssertionError: expected exit code 0, got {}",
]
STATUSES = [
    "HTTPError: {}",
    "ApiException: ({})",
    "RuntimeError: the registry responded with {}",
    "RuntimeError: the server responded with a status of {}",
    "RuntimeError: upload refused: status_code={}",
    "RuntimeError: upload refused: {{ statusCode: {} }}",
    "RuntimeError: upload refused: {{'status': {}}}",
    "RuntimeError: upload refused: <Response [{}]>",
    "RuntimeError: GET /v2/tags: {}",
    "RuntimeError: the registry said {} Try Later",
    "RuntimeError: the registry said HTTP/2 {}",
    "HttpRequestException: Response status code does not indicate success: {} (see the log).",
    "RuntimeError: The call to the payment service was not successful. Status: {}",
    "AssertionError: assert {} == 200",
    "AssertionError: expected 200 but got {}",
]


def id_of(text):
    return Analyser().analyse(text, "test_total").signatures[0].id


@pytest.mark.parametrize(
    ("wording", "codes"),
    [
        *((wording, codes) for wording in EXITS for codes in [(137, 139), (-9, -11)]),
        *((wording, (429, 500)) for wording in STATUSES),
    ],
)
def test_codes_tell_failures_and_their_sketches_apart(wording, codes):
    one, other = (traceback(wording.format(code)) for code in codes)
    assert id_of(one) != id_of(other)
    assert sketch(one) != sketch(other)


@pytest.mark.parametrize(
    "text",
    [
        "Error: expect(received).toBe(expected)\n\nExpected: 200\nReceived: {}\n    at a.test.js:1:2",
        "a.b.ApiException: status {}\n\tat a.Client.read(Client.java:4)\n\tat a.Client.call(Client.java:9)",
    ],
)
def test_a_code_counts_where_the_rest_of_the_message_does_not(text):
    assert id_of(text.format(429)) != id_of(text.format(500))


@pytest.mark.parametrize(
    "wording",
    [
        "RuntimeError: the request took {} ms too long",
        "RuntimeError: the server sent {} rows too few",
        "RuntimeError: the response has a bad token at line {}",
        "RuntimeError: shelf {} is empty",
    ],
)
def test_a_quantity_or_a_place_is_no_code(wording):
    assert len({id_of(traceback(wording.format(number))) for number in (17, 137, 429, 500)}) == 1
