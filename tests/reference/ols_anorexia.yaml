data: ../data/anorexia.csv
variables:
  Treat: {levels: [Cont, CBT, FT]}
analyses:
  - {id: ancova, test: ancova, formula: "Postwt ~ Prewt + Treat", compare: [{factor: Treat, adjust: bonferroni}]}
