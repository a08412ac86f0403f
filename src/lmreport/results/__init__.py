"""Typed records of everything a report says. Estimation writes them; figures and text only read them."""
