data: ../data/plantgrowth.csv
analyses:
  - {id: oneway, test: anova, formula: "weight ~ group", compare: [{factor: group}]}
  - {id: holm, test: anova, formula: "weight ~ group", compare: [{factor: group, adjust: holm}]}
  - {id: welch, test: welch-anova, formula: "weight ~ group"}
