data: ../data/moore.csv
variables:
  fcategory: {levels: [low, medium, high]}
analyses:
  - {id: type3, test: anova, formula: "conformity ~ fcategory * partner_status", compare: [{factor: fcategory}]}
  - {id: type2, test: anova, formula: "conformity ~ fcategory * partner_status", sum_of_squares: 2}
  - {id: type1, test: anova, formula: "conformity ~ fcategory * partner_status", sum_of_squares: 1}
