data: ../data/cake.csv
variables:
  temperature: {type: categorical}
analyses:
  - {id: satterthwaite, test: mixed, formula: "angle ~ recipe * temperature + (1 | recipe:replicate)", compare: [{factor: recipe}]}
