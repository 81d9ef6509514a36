"""What users type or save: paths, clocks, dates, and the cells of a table."""
