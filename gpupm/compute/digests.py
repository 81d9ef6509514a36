"""Short identities, by which what was kept is known to be still good."""

from functools import cache
from pathlib import Path

import numpy as np
import xxhash


def digest(*parts: object) -> str:
    """Of some arrays and plain values."""
    state = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.shape}{part.dtype}".encode() + part.tobytes())
        else:
            state.update(part if isinstance(part, bytes) else repr(part).encode())
    return state.hexdigest()


@cache
def code_digest(*patterns: str) -> str:
    """Of gpupm's own source files that match the patterns."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in patterns for path in package.glob(pattern))
    return digest(*(path.read_bytes() for path in paths))
