data: ../data/penguins.csv
analyses:
  - {id: unequal_n, test: student-t, formula: "body_mass ~ species", where: {species: [Adelie, Chinstrap]}}
  - {id: threeway, test: anova, formula: "body_mass ~ species * sex * year"}
  - {id: slopes, test: ancova, formula: "bill_dep ~ species * bill_len", compare: [{factor: species}]}
