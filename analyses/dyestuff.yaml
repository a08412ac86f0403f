title: A singular fit, from batches that barely differ
description: >
  Five yields from each of six batches. Box and Tiao (1973) constructed these data to show a variance estimated
  at zero; from the R package `lme4`.
data: data/dyestuff2.csv
variables:
  Yield: {label: yield}
  Batch: {label: batch, show_labels: true}
analyses:
  - {id: singular, test: mixed, formula: Yield ~ 1 + (1 | Batch)}
