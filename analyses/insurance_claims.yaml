title: Car insurance claims
description: >
  The claims of one insurer's policyholders in a quarter of 1973, by district, engine size and age.
  From the R package `MASS` (Venables and Ripley).
data: data/insurance.csv
variables:
  Claims: {label: claims}
  Holders: {label: policyholders, unit: people}
  Age: {label: age group, levels: ["<25", "25-29", "30-35", ">35"]}
  Group: {label: engine size, levels: ["<1l", "1-1.5l", "1.5-2l", ">2l"]}
  District: {label: district, type: categorical}
analyses:
  - id: rates
    test: poisson
    formula: Claims ~ Age + Group + District + offset(log(Holders))
    compare: [{factor: Age, adjust: dunnett}]
