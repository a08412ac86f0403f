data: ../data/shoes.csv
alpha: 0.01
analyses:
  - {id: wide, test: paired-t, formula: "B - A ~ 1"}
