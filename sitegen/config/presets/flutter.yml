# flutter/flutter. A starting point, checked on titles only.
titles:
  - '(?P<name>\S.*) is \d+(?:\.\d+)?% flaky'
labels: ["c: flake"]
disables: false
