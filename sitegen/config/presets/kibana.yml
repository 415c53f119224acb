# elastic/kibana. A starting point, checked on titles only.
titles:
  - '(?:Failing test|\[test-failed\]): (?P<suite>[^.]+\.(?P<file>[^\s/]+/\S+)) - (?P<name>.+)'
  - '(?:Failing test|\[test-failed\]): (?P<suite>.+?) - (?P<name>.+)'
  - '(?:Failing test|\[test-failed\]): (?P<name>.+)'
labels: [failed-test, skipped-test]
disables: false
disabling_labels: [skipped-test]
