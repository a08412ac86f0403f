title: Four stools, with a random intercept for each person
description: >
  Nine people rated the effort of rising from each of four stools on the Borg scale.
  Data of Wretenberg, Arborelius and Lindberg (1993); from the R package `nlme`.
data: data/ergostool.csv
variables:
  effort: {unit: points}
  Type: {label: stool}
  Subject: {label: person}
analyses:
  - id: intercept
    test: mixed
    formula: effort ~ Type + (1 | Subject)
    df_method: kenward-roger
    compare: [{factor: Type}]
