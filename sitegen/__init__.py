"""A static site for a repository's disabled and flaky tests."""
