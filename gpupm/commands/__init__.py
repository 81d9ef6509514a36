"""What users call. Each is thin."""
