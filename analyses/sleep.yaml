title: Two sleeping drugs in the same ten patients
description: >
  Ten patients each took two drugs; the outcome is their gain in sleep over a control night.
  Data of Cushny and Peebles (1905), as Student (1908) used them; from R's `datasets` package.
data: data/sleep.csv
variables:
  extra: {label: extra sleep, unit: hours}
  group: {label: drug}
  ID: {label: patient}
analyses:
  - id: paired
    test: paired-t
    formula: extra ~ group
    subject: ID
  - id: unpaired
    title: What ignoring the pairs would give
    notes: >
      This analysis is **wrong for this design**, because it treats the 20 nights as 20 different
      patients. It is here for comparison only.
    test: student-t
    formula: extra ~ group
