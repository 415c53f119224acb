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

-- What `reproduce` last made of each test, as the JSON of model.Reproduction.
CREATE TABLE reproductions (
    url TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    record TEXT NOT NULL
);
