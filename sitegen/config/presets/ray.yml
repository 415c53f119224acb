# ray-project/ray. A starting point, checked on titles only.
titles:
  - 'CI test (?P<platforms>\w+):(?P<suite>//[^\s:]*):(?P<name>\S+) is .+'
labels: [ci-test, flaky-tracker, jailed-test]
disables: false
disabling_labels: [jailed-test]
