data: ../data/airquality.csv
analyses:
  - {id: missing, test: regression, formula: "log(Ozone) ~ Solar_R + Wind + Temp", versus: "log(Ozone) ~ Temp"}
  - {id: curved, test: regression, formula: "Ozone ~ poly(Wind, 2)", predict: [{Wind: 5}, {Wind: 15}]}
