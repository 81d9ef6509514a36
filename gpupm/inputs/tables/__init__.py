"""One reader for every table of readings or weather: cells, then columns, then values in UTC."""
