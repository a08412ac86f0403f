title: The effort of rising from four stools
description: >
  Nine people rated the effort of rising from each of four stools on the Borg scale.
  Data of Wretenberg, Arborelius and Lindberg (1993); from the R package `nlme`.
data: data/ergostool.csv
variables:
  effort: {unit: points}
  Type: {label: stool}
  Subject: {label: person}
analyses:
  - {id: all, test: friedman, formula: effort ~ Type, subject: Subject}
  - {id: first_two, test: wilcoxon, formula: effort ~ Type, subject: Subject, where: {Type: [T1, T2]}}
