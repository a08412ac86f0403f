data: ../data/sleepstudy.csv
analyses:
  - {id: intercept, test: mixed, formula: "Reaction ~ Days + (1 | Subject)"}
  - {id: slope, test: mixed, formula: "Reaction ~ Days + (1 + Days | Subject)", versus: "Reaction ~ 1 + (1 + Days | Subject)"}
  - {id: uncorrelated, test: mixed, formula: "Reaction ~ Days + (Days || Subject)"}
  - {id: ml, test: mixed, formula: "Reaction ~ Days + (Days | Subject)", estimation: ml}
