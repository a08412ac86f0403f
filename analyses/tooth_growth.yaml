title: Vitamin C and tooth growth in guinea pigs
description: >
  Sixty guinea pigs received one of three doses of vitamin C, as orange juice (OJ) or as ascorbic acid (VC).
  Data of Crampton (1947); from R's `datasets` package.
data: data/toothgrowth.csv
variables:
  len: {label: odontoblast length}
  supp: {label: supplement}
  dose: {unit: mg/day}
analyses:
  - id: factorial
    test: anova
    formula: len ~ supp * dose
    compare: [{factor: supp, by: dose}]
