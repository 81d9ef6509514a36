"""A simulated camera and monitor, for a first run that needs no download."""
