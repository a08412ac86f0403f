data: ../data/penguins.csv
analyses:
  - {id: ties, test: mann-whitney, formula: "flipper_len ~ sex"}
  - {id: kruskal, test: kruskal-wallis, formula: "bill_dep ~ species"}
  - {id: rho, test: spearman, formula: "body_mass ~ bill_len"}
  - {id: signed, test: wilcoxon, formula: "flipper_len ~ 1", null_value: 200}
  - {id: counts, test: chi-square, formula: "~ species + island"}
