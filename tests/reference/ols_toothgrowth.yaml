data: ../data/toothgrowth.csv
analyses:
  - {id: twoway, test: anova, formula: "len ~ supp * dose", compare: [{factor: dose, by: supp}]}
