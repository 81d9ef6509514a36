"""How one camera's run ended, for its caller and for the job's index."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Outcome:
    """How one camera's run ended."""

    name: str
    folder: Path
    metrics: dict[str, Any] = field(default_factory=dict, repr=False)  # metrics.json
    decoded: int = 0  # frames that were summed in this run, and not taken from the cache
    error: str | None = None

    @property
    def estimates(self) -> pd.DataFrame:
        return pd.read_csv(
            self.folder / "estimates.csv",
            parse_dates=["time"],
            dtype={"file": "str", "fold": "Int64", "reason": "str", "view": "Int64"},
        )
