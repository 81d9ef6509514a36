"""Estimators on plain arrays, recipes, splits and scores. Nothing here knows of files or sums."""
