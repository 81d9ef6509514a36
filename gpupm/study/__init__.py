"""`gpupm study`: the experiments of both papers, each with a held-out score beside it."""
