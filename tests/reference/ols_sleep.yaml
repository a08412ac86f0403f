data: ../data/sleep.csv
analyses:
  - {id: one, test: one-sample-t, formula: "extra ~ 1", null_value: 0.5, where: {group: [2]}}
  - {id: paired, test: paired-t, formula: "extra ~ group", subject: ID}
  - {id: pooled, test: student-t, formula: "extra ~ group"}
  - {id: welch, test: welch-t, formula: "extra ~ group", alternative: greater}
