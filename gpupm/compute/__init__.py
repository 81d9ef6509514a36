"""Where work runs, and how its files reach the disk whole."""
