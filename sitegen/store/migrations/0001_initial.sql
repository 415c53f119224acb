-- Format 1. Times are seconds since 1970 in UTC; days count from 1970-01-01 in UTC.

-- Small facts as JSON: the repository, sync cursors, when data was last complete.
CREATE TABLE state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE issues (
    number INTEGER PRIMARY KEY,
    open INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Rises each time GitHub confirms that the issue exists. NULL: it came from a dump.
    confirmed INTEGER,
    record BLOB NOT NULL  -- model.Issue as JSON, zlib
);

CREATE TABLE permissions (
    login TEXT PRIMARY KEY,  -- lower case
    can_write INTEGER NOT NULL,
    checked_at INTEGER NOT NULL
) WITHOUT ROWID;

-- Tests as reports spell them. Which spellings are one test is decided anew for each report.
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    suite TEXT NOT NULL,
    name TEXT NOT NULL,
    file TEXT NOT NULL
);

CREATE TABLE platforms (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- Most jobs pass the same tests as the one before, so they share a set.
CREATE TABLE test_sets (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    bitmap BLOB NOT NULL  -- bit n stands for tests.id n, zlib
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    name TEXT NOT NULL,
    workflow TEXT NOT NULL,
    commit_sha TEXT NOT NULL,
    run TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    url TEXT NOT NULL,
    platform_id INTEGER NOT NULL REFERENCES platforms,
    trunk INTEGER NOT NULL,
    rerun INTEGER NOT NULL,
    conclusion TEXT NOT NULL,
    passed_set_id INTEGER REFERENCES test_sets,  -- NULL: the job left no test report
    repeats INTEGER NOT NULL DEFAULT 0,  -- the most times that one test passed in it
    recorded_at INTEGER NOT NULL
);

-- The reports and logs already counted, so that none counts twice.
CREATE TABLE reports (
    job_id INTEGER NOT NULL REFERENCES jobs,
    digest BLOB NOT NULL,
    PRIMARY KEY (job_id, digest)
) WITHOUT ROWID;

-- Attempts on trunk. The day leads the key, so that imports append and retention cuts off one end.
CREATE TABLE daily_totals (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform_id INTEGER NOT NULL,
    rerun INTEGER NOT NULL,
    summary INTEGER NOT NULL,  -- 1: a server's sum, which its next one replaces
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform_id, rerun, summary)
) WITHOUT ROWID;

-- Full failure texts: the newest few for each test and signature.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    test_id INTEGER REFERENCES tests,
    -- Only tells which texts can stand for each other. Reports work out signatures from the text.
    likeness TEXT NOT NULL,
    job_id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    text BLOB NOT NULL  -- UTF-8, zlib
);
CREATE INDEX samples_alike ON samples (test_id, likeness);

CREATE TABLE failures (
    job_id INTEGER NOT NULL REFERENCES jobs,
    test_id INTEGER REFERENCES tests,  -- NULL: the job failed outside any test
    sample_id INTEGER REFERENCES samples,  -- NULL: the report kept no text
    attempts INTEGER NOT NULL,
    recovered INTEGER NOT NULL
);
CREATE INDEX failures_of_job ON failures (job_id);

-- The newest skip message that holds a URL, for each test and platform.
CREATE TABLE skip_messages (
    test_id INTEGER NOT NULL REFERENCES tests,
    platform_id INTEGER NOT NULL REFERENCES platforms,
    at INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (test_id, platform_id)
) WITHOUT ROWID;

-- Trunk runs of GitHub Actions, and how far each has been read.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    workflow TEXT NOT NULL,
    commit_sha TEXT NOT NULL,
    url TEXT NOT NULL,
    event TEXT NOT NULL,
    conclusion TEXT,  -- NULL until it has finished
    attempt INTEGER NOT NULL,
    attempt_read INTEGER NOT NULL DEFAULT 0
);

-- The artifacts and logs already dealt with, so that none is downloaded twice.
CREATE TABLE downloads (
    run_id INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (run_id, key)
) WITHOUT ROWID;

CREATE TABLE problems (
    source TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    at INTEGER NOT NULL,
    url TEXT NOT NULL
);

-- CODEOWNERS, and the first lines of test files.
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    text TEXT,  -- NULL: the repository has no such file
    checked_at INTEGER NOT NULL
);

-- Every URL that a build has published.
CREATE TABLE published (
    url TEXT PRIMARY KEY,
    landmark BLOB NOT NULL  -- model.Landmark as JSON
) WITHOUT ROWID;

-- The latest diagnosis of each pull request.
CREATE TABLE diagnoses (
    number INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    record TEXT NOT NULL  -- model.Diagnosis as JSON
);
