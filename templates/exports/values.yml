# The values of a report, written by lmreport. Each is Pandoc Markdown.
# Quarto: list this file under metadata-files, then write {{< meta lmr.report.analysis.name >}}.
# Typst: import lmr from values.typ, then write #lmr("analysis.name").
