title: Weight after three treatments for anorexia
description: >
  Young women with anorexia had cognitive behavioural therapy (CBT), family therapy (FT) or a control treatment.
  Data from Hand and others (1993); from the R package `MASS`.
data: data/anorexia.csv
variables:
  Postwt: {label: final weight, unit: lb}
  Prewt: {label: initial weight, unit: lb}
  Treat: {label: treatment, levels: [Cont, CBT, FT]}
analyses:
  - id: ancova
    test: ancova
    formula: Postwt ~ Prewt + Treat
    compare: [{factor: Treat, adjust: dunnett}]
