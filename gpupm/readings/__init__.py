"""Agencies' tables of readings and weather, and their join to the frames in UTC."""
