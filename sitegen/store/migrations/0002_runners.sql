-- Format 2: which runner ran a test and where, how long each case took and in which order, and more of each job.

-- These are the fields of runners.TestKey. Tests from format 1 and from ClickHouse leave them empty.
ALTER TABLE tests ADD COLUMN runner TEXT NOT NULL DEFAULT '';
ALTER TABLE tests ADD COLUMN within TEXT NOT NULL DEFAULT '';
ALTER TABLE tests ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE tests ADD COLUMN in_log INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tests ADD COLUMN root TEXT NOT NULL DEFAULT '';

ALTER TABLE jobs ADD COLUMN event TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN pull INTEGER;
ALTER TABLE jobs ADD COLUMN ended_at INTEGER;
UPDATE jobs SET event = ifnull((SELECT event FROM runs WHERE id = jobs.run), '') WHERE key GLOB 'actions/*';

ALTER TABLE failures ADD COLUMN is_repeat INTEGER NOT NULL DEFAULT 0;  -- see model.FailedAttempts

ALTER TABLE runs ADD COLUMN is_revert INTEGER NOT NULL DEFAULT 0;  -- by its commit's message
ALTER TABLE runs ADD COLUMN pull INTEGER;  -- in the merge queue

-- The failed runs of pull requests. They stay out of the history, since anyone can open one.
CREATE TABLE pull_runs (
    id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    jobs TEXT NOT NULL  -- a list of model.PullJob as JSON
);

-- Most reports list the same tests in the same order as the one before, so they share a list.
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    test_ids BLOB NOT NULL  -- see store/cases.py
);

-- Two folders can write the very same report, so the root joins the key.
ALTER TABLE reports RENAME TO reports_1;
CREATE TABLE reports (
    job_id INTEGER NOT NULL REFERENCES jobs,
    digest BLOB NOT NULL,
    root TEXT NOT NULL,
    order_id INTEGER REFERENCES orders,  -- NULL for a log, and for a report from format 1
    durations BLOB,  -- one for each test in the order
    UNIQUE (job_id, digest, root)
);
INSERT INTO reports (job_id, digest, root) SELECT job_id, digest, '' FROM reports_1;
DROP TABLE reports_1;
