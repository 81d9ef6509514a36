"""Bytes of frames and regions in, integer sums out, on the CPU or a GPU."""
