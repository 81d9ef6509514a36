"""`python -m gpupm.run JOB`, the same as `gpupm run JOB`."""

import sys

from .commands.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
