"""Failure text to root error to signature."""

from sitegen.signatures.analysis import Analyser, Analysis, Signature

__all__ = ["Analyser", "Analysis", "Signature"]
