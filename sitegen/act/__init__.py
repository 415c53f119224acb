"""From a report to writes on GitHub. Planning is pure; apply.py alone carries a plan out."""
