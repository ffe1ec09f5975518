"""The version that reports cite."""

__version__ = "0.2.0"
