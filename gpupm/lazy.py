"""Importing slow libraries only when they are needed, from any thread."""

import importlib
import threading
from functools import cache
from types import ModuleType

# Two threads that import parts of SciPy at once can each be handed the other's half-made module.
_importing = threading.RLock()


@cache
def load(name: str) -> ModuleType:
    with _importing:
        return importlib.import_module(name)
