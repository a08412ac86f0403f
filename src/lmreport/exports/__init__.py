"""A report's tables, values, figures and analyses, in the forms that a write-up needs. docs/exports.md lists them."""
