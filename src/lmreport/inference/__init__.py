"""Questions put to a fitted model, written once for every fitter."""
