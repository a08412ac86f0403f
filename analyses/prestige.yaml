title: The prestige of Canadian occupations
description: >
  Ratings of 102 occupations, with their 1971 census figures. The types are blue collar (bc), professional (prof)
  and white collar (wc). From the R package `carData` (Fox, Weisberg and Price).
data: data/prestige.csv
variables:
  prestige: {unit: points}
  education: {unit: years}
  income: {unit: dollars}
  type: {label: type of occupation}
analyses:
  - id: model
    test: regression
    formula: prestige ~ education + log(income) + type
    versus: prestige ~ education
    predict: [{education: 12, income: 8000, type: wc}]
