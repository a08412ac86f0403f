"""Sizes past which lmreport refuses at once. docs/limits.md states them for users."""

FORMULA_CHARACTERS = 10_000
FORMULA_NESTING = 40
FORMULA_TERMS = 500
DESIGN_COLUMNS = 2_500
COMPARISONS = 20_000
MIXED_FIXED_CELLS = 400_000_000  # rows times fixed columns
