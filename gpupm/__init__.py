"""gpupm turns a fixed outdoor camera into a PM2.5 monitor."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, RunError

if TYPE_CHECKING:
    from .estimator import load_model
    from .inputs.tables.reader import read_table
    from .jobs import run_job

__version__ = "0.1.0"
__all__ = ["InputError", "RunError", "load_model", "read_table", "run_job"]

# Imported on first use, so that `gpupm --help` does not wait for pandas.
_HOMES = {"load_model": ".estimator", "read_table": ".inputs.tables.reader", "run_job": ".jobs"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpupm' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name], __name__), name)
