title: Hair and eye colour of statistics students
description: >
  A survey of 592 students at the University of Delaware. Data of Snee (1974); from R's `datasets` package.
data: data/haireyecolor.csv
variables:
  Hair: {label: hair colour}
  Eye: {label: eye colour}
analyses:
  - {id: independence, test: chi-square, formula: "~ Hair + Eye", count: Freq}
