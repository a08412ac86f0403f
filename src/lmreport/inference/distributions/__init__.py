"""Distributions that scipy.special lacks, or gets wrong in the tails."""
