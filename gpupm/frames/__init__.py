"""Files and archives of frames, when each was taken, and where the sun stood."""
