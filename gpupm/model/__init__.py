"""Recipes, their fitting and validation, and the saved model."""
