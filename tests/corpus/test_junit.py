import json

import pytest

pytestmark = pytest.mark.corpus

COUNTS = ("cases", "passed", "failed", "skipped", "flaky")


def test_every_report_agrees_with_the_index(corpus, sitegen):
    wrong = {}
    for entry in json.loads((corpus / "junit/index.json").read_bytes()):
        result = sitegen(
            "import", corpus / "junit" / entry["file"], "--json", exit_code=int("invalid" in entry)
        )
        found = json.loads(result.stdout)
        if any(found[key] != entry[key] for key in COUNTS) or bool(found["rejected"]) != ("invalid" in entry):
            wrong[entry["file"]] = found
    assert wrong == {}
    sitegen("build", "--offline")
