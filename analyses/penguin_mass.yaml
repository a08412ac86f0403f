title: Body mass of female and male Adélie penguins
description: >
  Adult penguins measured near Palmer Station, Antarctica, from 2007 to 2009.
  Data of Gorman, Williams and Fraser (2014); from R's `datasets` package.
data: data/penguins.csv
variables:
  body_mass: {label: body mass, unit: g}
analyses:
  - id: sex
    formula: body_mass ~ sex
    where: {species: [Adelie]}
