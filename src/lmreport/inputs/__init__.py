"""From a spec, a data file and a formula to the columns of a design."""
