data: ../data/prestige.csv
analyses:
  - {id: multiple, test: regression, formula: "prestige ~ education + log(income) + type", versus: "prestige ~ education", predict: [{education: 12, income: 8000, type: wc}]}
  - {id: robust, test: regression, formula: "prestige ~ education + income", standard_errors: hc3}
  - {id: weighted, test: regression, formula: "prestige ~ education + women", weights: income}
