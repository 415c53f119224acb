<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="4" failures="2" errors="0" uuid="cb44455d-e58b-4ac4-8553-79c873349245" timestamp="2026-12-27T10:21:54.467+00:00" time="0.052">
    <testsuite name="acme-ledger" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="journal::tests::appends" classname="acme-ledger" timestamp="2026-12-27T10:21:54.468+00:00" time="0.012">
            <failure message="thread &apos;journal::tests::appends&apos; (14314) panicked at ledger/src/journal.rs:5:9" type="test failure with exit code 101">thread &apos;journal::tests::appends&apos; (14314) panicked at ledger/src/journal.rs:5:9:
the lease of ledger-appends was lost
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test journal::tests::appends ... FAILED

failures:

failures:
    journal::tests::appends

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;journal::tests::appends&apos; (14314) panicked at ledger/src/journal.rs:5:9:
the lease of ledger-appends was lost
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="journal::tests::appends_twice" classname="acme-ledger" timestamp="2026-12-27T10:21:54.483+00:00" time="0.012">
        </testcase>
    </testsuite>
    <testsuite name="acme-ledger::replay" tests="1" disabled="0" errors="0" failures="1">
        <testcase name="replays" classname="acme-ledger::replay" timestamp="2026-12-27T10:21:54.495+00:00" time="0.012">
            <failure message="thread &apos;replays&apos; (14318) panicked at ledger/tests/replay.rs:3:5" type="test failure with exit code 101">thread &apos;replays&apos; (14318) panicked at ledger/tests/replay.rs:3:5:
the lease of ledger-replays was lost
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test replays ... FAILED

failures:

failures:
    replays

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;replays&apos; (14318) panicked at ledger/tests/replay.rs:3:5:
the lease of ledger-replays was lost
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="acme-ledger::restore" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="replays" classname="acme-ledger::restore" timestamp="2026-12-27T10:21:54.507+00:00" time="0.012">
        </testcase>
    </testsuite>
</testsuites>
