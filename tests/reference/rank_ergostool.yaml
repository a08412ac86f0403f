data: ../data/ergostool.csv
analyses:
  - {id: friedman, test: friedman, formula: "effort ~ Type", subject: Subject}
