title: Ozone and weather in New York
description: >
  Daily readings from May to September 1973, by the New York State Department of Conservation and the
  National Weather Service; from R's `datasets` package.
data: data/airquality.csv
variables:
  Ozone: {label: ozone, unit: ppb}
  Temp: {label: temperature, unit: °F}
  Wind: {label: wind speed, unit: mph}
  Month: {label: month}
analyses:
  - {id: temperature, test: pearson, formula: log(Ozone) ~ Temp}
  - {id: wind, test: spearman, formula: Ozone ~ Wind}
  - {id: months, test: kruskal-wallis, formula: Ozone ~ Month, compare: [{factor: Month, adjust: holm}]}
  - {id: may_august, test: mann-whitney, formula: Ozone ~ Month, where: {Month: [5, 8]}}
