title: Plant yield under two treatments and a control
description: >
  Dried weight of thirty plants, ten in each condition. Data from Dobson (1983); from R's `datasets` package.
data: data/plantgrowth.csv
variables:
  weight: {label: dried weight}
  group: {label: condition}
analyses:
  - id: anova
    test: anova
    formula: weight ~ group
    compare: [{factor: group}]
