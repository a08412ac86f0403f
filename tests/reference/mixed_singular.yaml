data: ../data/dyestuff2.csv
analyses:
  - {id: singular, test: mixed, formula: "Yield ~ 1 + (1 | Batch)"}
