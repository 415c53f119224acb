# elastic/elasticsearch. A starting point, checked on titles only.
# What is muted is in muted-tests.yml: build with --source.
titles:
  - '\[CI\] (?P<suite>[\w.$]+) (?P<name>.+) failing'
  - '\[CI\] (?P<suite>[\w.$]*[A-Z][\w$]*)(?:::|#|\.| )(?P<name>test\w+(?: \{.*\})?)(?: .*)?'
fields:
  repro: '\*\*Reproduction [Ll]ine:\*\*\s*`+\s*([^`\n]+)'
labels: [">test-failure"]
disables: false
