"""A camera's place and clock, which a saved model remembers too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    """Where a camera stands, and how its files give their time."""

    latitude: float
    longitude: float
    altitude: float
    timezone: str
    time_format: str | None = None

    @property
    def place(self) -> tuple[float, float]:
        return self.latitude, self.longitude
