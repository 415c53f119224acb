"""The gate: it runs a project's test command with the disabled tests muted, and the command's own exit code stands."""
