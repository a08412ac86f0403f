"""Vector figures, drawn from results alone. Their words come from the templates."""
