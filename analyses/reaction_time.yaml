title: Reaction time under sleep restriction
description: >
  Eighteen drivers' average reaction time on ten days, while sleep was restricted to three hours a night.
  Data of Belenky and others (2003); from the R package `lme4`.
data: data/sleepstudy.csv
variables:
  Reaction: {label: reaction time, unit: ms}
  Days: {label: time in the study, unit: days}
  Subject: {label: driver}
analyses:
  - id: slopes
    title: Random intercepts and slopes
    formula: Reaction ~ Days + (Days | Subject)
    test: mixed
    versus: Reaction ~ Days + (1 | Subject)
    predict: [{Days: 5}]
  - id: uncorrelated
    title: The same without their correlation
    formula: Reaction ~ Days + (Days || Subject)
    test: mixed
