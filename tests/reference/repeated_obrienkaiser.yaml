data: ../data/obrienkaiserlong.csv
analyses:
  - {id: split, test: repeated-anova, formula: "score ~ treatment * phase * hour", subject: id}
