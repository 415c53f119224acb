"""From failure text to root error to signature.

1. Clean: remove timestamps, process prefixes, colour codes and the like.
2. Parse: each language or tool has a small parser that finds its errors.
3. Choose the root: the innermost cause. A wrapper, which only passes on another error, counts only if it is alone.
4. Mask: paths, addresses and numbers become placeholders. Exit codes and HTTP statuses stay.
5. Scope: the less a message says, the more narrowly it groups, since merging two bugs is worse than splitting one.

A signature's id depends only on its own failure, so no other failure can change a page's URL.
"""

from sitegen.signatures.analysis import Analyser, Analysis, ParsedFailure, Signature

__all__ = ["Analyser", "Analysis", "ParsedFailure", "Signature"]
