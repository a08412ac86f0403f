data: ../data/penicillin.csv
analyses:
  - {id: crossed, test: mixed, formula: "diameter ~ 1 + (1 | plate) + (1 | sample)"}
