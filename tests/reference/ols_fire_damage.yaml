data: ../data/fire_damage.csv
analyses:
  - {id: slope, test: regression, formula: "damage ~ distance", alternative: greater, predict: [{distance: 3.5}]}
  - {id: origin, test: regression, formula: "damage ~ 0 + distance + I(distance^2)"}
  - {id: r, test: pearson, formula: "damage ~ distance"}
