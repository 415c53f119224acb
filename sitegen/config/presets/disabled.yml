# The DISABLED grammar, with any platform names.
labels: [skipped]
keywords: [DISABLED, UNSTABLE]
bots: ["github-actions[bot]"]
