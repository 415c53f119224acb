# golang/go. A starting point, checked on titles only.
titles:
  - '(?P<suite>[\w./-]+): (?P<name>(?:Test|Example|Benchmark|Fuzz)\S*) (?:failures|fail(?:s|ed|ing)|is flaky)\b.*'
labels: [Automation]
keywords: [failures]
disables: false
