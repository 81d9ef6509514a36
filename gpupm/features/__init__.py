"""Frames to a table of named features, a module for each family, and their cache."""
