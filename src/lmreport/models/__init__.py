"""The fitters: arrays in, arrays out."""
