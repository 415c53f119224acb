"""Issue text to facts: which tests, which platforms, what the bot said."""
