"""Tables that behave as PyTorch's do: the same engines, keys and kinds of column, cut down to what matters."""

_OUTCOMES = "Array(Tuple(message String, text String, type String))"
_REPOSITORY = "Tuple(fork Bool, full_name String, id Int64)"

STATEMENTS = [
    "CREATE DATABASE tests",
    f"""
    CREATE TABLE tests.all_test_runs (
        job_id Int64, workflow_id Int64, workflow_run_attempt Int32,
        file LowCardinality(String), classname LowCardinality(String), name String,
        time Float32, time_inserted DateTime64(9) DEFAULT now(),
        failure {_OUTCOMES}, error {_OUTCOMES}, skipped {_OUTCOMES},
        rerun Array(Tuple(message String, text String))
    ) ENGINE = MergeTree PARTITION BY toDate(time_inserted) ORDER BY (job_id, name)
    """,
    f"""
    CREATE TABLE default.workflow_run (
        id Int64, event String, head_branch String, created_at DateTime64(9),
        repository {_REPOSITORY}, head_repository {_REPOSITORY}
    ) ENGINE = ReplacingMergeTree ORDER BY id
    """,
    """
    CREATE DICTIONARY default.event_of_run (id Int64, event String) PRIMARY KEY id
    SOURCE(CLICKHOUSE(TABLE 'workflow_run')) LAYOUT(COMPLEX_KEY_HASHED()) LIFETIME(0)
    """,
    """
    CREATE TABLE default.workflow_job (
        id Int64, run_id Int64, name String, workflow_name String, head_sha String, head_branch String,
        url String, html_url String, started_at DateTime64(9),
        repository_full_name String ALIAS extract(url, '/repos/(.+)/actions/'),
        workflow_event String ALIAS dictGet('default.event_of_run', 'event', run_id)
    ) ENGINE = ReplacingMergeTree ORDER BY (id, run_id)
    """,
]
