-- Format 3: each test has a lasting id, and what was parsed is kept.

-- These are the fields of model.StoredId. The oldest row comes first.
CREATE TABLE test_ids (
    url TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    suite TEXT NOT NULL,
    path TEXT NOT NULL,  -- a JSON list
    tags TEXT NOT NULL  -- with spaces between them
);

-- Each page that a test had becomes its id. A page's marks were its suite, its name and then its path.
INSERT INTO test_ids
SELECT url, json_extract(marks, '$[1]'), json_extract(marks, '$[0]'), json_remove(marks, '$[0]', '$[0]'), ''
FROM (
    SELECT url, json_extract(record, '$.marks') AS marks, json_extract(record, '$.successor') AS successor
    FROM (SELECT url, CAST(landmark AS TEXT) AS record FROM published WHERE url GLOB 'tests/*/')
    WHERE json_valid(record)
)
WHERE json_array_length(marks) >= 2 AND successor IS NULL;

-- See store/parsing.py. NULL: the row has yet to be parsed.
ALTER TABLE issues ADD COLUMN parsed BLOB;
ALTER TABLE samples ADD COLUMN parsed BLOB;

-- Where a test failed in results that are past their retention. Only passes there can show that it is fixed.
CREATE TABLE earlier_failures (
    test_id INTEGER NOT NULL REFERENCES tests,
    platform_id INTEGER NOT NULL REFERENCES platforms,
    workflow TEXT NOT NULL,
    job TEXT NOT NULL,
    PRIMARY KEY (test_id, platform_id, workflow, job)
) WITHOUT ROWID;

-- The seeds of the process in which a test failed. See model.FailedAttempts.
ALTER TABLE failures ADD COLUMN seeds TEXT NOT NULL DEFAULT '';

-- See model.Results.
ALTER TABLE jobs ADD COLUMN mutes INTEGER NOT NULL DEFAULT 0;

-- What `reproduce` last made of each test, as the JSON of model.Reproduction.
CREATE TABLE reproductions (
    url TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    record TEXT NOT NULL
);

-- One row for each closed issue. See store/archive.py.
CREATE TABLE archive (
    number INTEGER PRIMARY KEY,
    updated_at INTEGER NOT NULL,
    subject BLOB,  -- NULL: it is not about one test
    family TEXT,  -- NULL: it is not archived
    tests BLOB  -- the family's, in the row of its first issue
);
CREATE INDEX archive_by_family ON archive (family);

-- What was made of an issue goes when its text does, also where that is in another issue's row.
CREATE TRIGGER issue_changed AFTER UPDATE OF parsed ON issues WHEN new.parsed IS NULL BEGIN
    UPDATE archive SET family = NULL, tests = NULL
    WHERE family = (SELECT family FROM archive WHERE number = old.number);
    DELETE FROM archive WHERE number = old.number;
END;
CREATE TRIGGER issue_deleted AFTER DELETE ON issues BEGIN
    UPDATE archive SET family = NULL, tests = NULL
    WHERE family = (SELECT family FROM archive WHERE number = old.number);
    DELETE FROM archive WHERE number = old.number;
END;
