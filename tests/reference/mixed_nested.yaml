data: ../data/pastes.csv
analyses:
  - {id: nested, test: mixed, formula: "strength ~ 1 + (1 | batch/cask)"}
