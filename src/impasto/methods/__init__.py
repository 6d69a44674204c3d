"""Ways to fit a restyling. No method imports another."""
