"""Results into words: HTML, PDF and exports. Nothing here fits a model or opens the data."""
