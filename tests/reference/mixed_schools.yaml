data: ../data/mathachieve.csv
analyses:
  - {id: slope, test: mixed, formula: "MathAch ~ SES + MEANSES + Sex + Minority + (SES | School)"}
