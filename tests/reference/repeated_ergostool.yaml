data: ../data/ergostool.csv
analyses:
  - {id: within, test: repeated-anova, formula: "effort ~ Type", subject: Subject}
