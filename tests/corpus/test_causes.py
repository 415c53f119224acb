"""The overview of a real history, on three days whose story is known."""

import gzip
import json

import pytest

from benchmarks.causes import report_of

pytestmark = pytest.mark.corpus

BARRIER = {"test_crashed_other_worker_during_barrier", "test_bad_measure"}
UPLOAD = {"test_upload_directory_to_scheduler[all]", "test_num_fds"}


@pytest.mark.parametrize(
    ("runs", "is_broken", "first"),
    [
        (126, True, [{"test_https_support", "test_routes", "test_simple"}, BARRIER, UPLOAD]),
        (150, False, [{"test_nanny", "test_retire_workers"}, BARRIER, UPLOAD]),
        (215, True, [{"test_resubmit_nondeterministic_task_different_deps[True]"}, BARRIER]),
    ],
)
def test_what_matters_comes_first(corpus, runs, is_broken, first):
    history = json.loads(gzip.decompress((corpus / "dask-2025.json.gz").read_bytes()))
    worklist = report_of(history, history["runs"][:runs]).advice.worklist
    assert [bool(each.breakage) for each in worklist[:2]] == [is_broken, False]
    for ranked, names in zip(worklist, first, strict=False):
        assert names <= {test.name for test in ranked.tests}
