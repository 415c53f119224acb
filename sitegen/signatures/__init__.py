"""From failure text to root error to signature. docs/evidence.md has the idea."""

from sitegen.signatures.analysis import Analyser, Analysis, ParsedFailure, Signature

__all__ = ["Analyser", "Analysis", "ParsedFailure", "Signature"]
