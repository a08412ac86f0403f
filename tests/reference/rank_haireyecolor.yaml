data: ../data/haireyecolor.csv
analyses:
  - {id: independence, test: chi-square, formula: "~ Hair + Eye", count: Freq}
  - {id: goodness, test: chi-square, formula: "~ Eye", count: Freq}
