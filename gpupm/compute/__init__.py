"""Where work runs (Dask), and how its files reach the disk whole."""
