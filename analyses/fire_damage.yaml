title: Fire damage and distance to the fire station
description: >
  Fifteen house fires in one suburb: does damage rise with distance from the nearest fire station?
  The data are a well-known textbook example of simple regression.
data: data/fire_damage.csv
variables:
  damage: {label: fire damage, unit: thousand dollars}
  distance: {label: distance to the station, unit: miles}
analyses:
  - id: slope
    test: regression
    formula: damage ~ distance
    alternative: greater
    predict: [{distance: 3.5}]
