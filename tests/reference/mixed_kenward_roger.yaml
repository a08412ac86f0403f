data: ../data/machines.csv
analyses:
  - {id: kr, test: mixed, formula: "score ~ Machine + (Machine | Worker)", df_method: kenward-roger, compare: [{factor: Machine}]}
