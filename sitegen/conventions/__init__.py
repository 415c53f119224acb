"""Issue text to facts: which tests, which platforms, what the bot said."""

from sitegen.conventions.body import Body, read_body
from sitegen.conventions.bot import BotNote, ReportedCounts, read_bot_comment
from sitegen.conventions.issues import ParsedIssue, could_concern_tests, read_issue
from sitegen.conventions.platforms import platform_of_job
from sitegen.conventions.targets import Target
from sitegen.conventions.trust import Trust, is_bot, trust_in
from sitegen.grammar import WHOLE_SUITE, canonical_platform

__all__ = [
    "WHOLE_SUITE",
    "Body",
    "BotNote",
    "ParsedIssue",
    "ReportedCounts",
    "Target",
    "Trust",
    "canonical_platform",
    "could_concern_tests",
    "is_bot",
    "platform_of_job",
    "read_body",
    "read_bot_comment",
    "read_issue",
    "trust_in",
]
