# cockroachdb/cockroach. A starting point, checked on titles only.
titles:
  - '(?P<suite>[\w./-]+): (?P<name>\S+) (?:failed|timed out)\b.*'
labels: [C-test-failure]
disables: false
