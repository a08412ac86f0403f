title: Variation in a penicillin assay
description: >
  Six samples of penicillin were each tested on 24 plates; the outcome is the zone in which bacteria did not grow.
  Data from Davies and Goldsmith (1972); from the R package `lme4`.
data: data/penicillin.csv
variables:
  diameter: {unit: mm}
  plate: {show_labels: true}
  sample: {show_labels: true}
analyses:
  - {id: crossed, test: mixed, formula: diameter ~ 1 + (1 | plate) + (1 | sample)}
