"""The job file, frames with their times, and readings, all in UTC."""
