"""Reproducible, explained reports of statistical tests."""
