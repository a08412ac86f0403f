data: ../data/plantgrowth.csv
analyses:
  - {id: exact, test: mann-whitney, formula: "weight ~ group", where: {group: [ctrl, trt2]}}
