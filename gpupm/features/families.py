"""Every family of features. A recipe may use any column that one of these gives."""

from .batch import Family
from .liu_features import liu_features
from .psp_features import psp_features
from .sun_features import sun_features
from .tile_gauges import tile_gauges

# Held in memory for every frame, and written to features.parquet.
HELD: tuple[Family, ...] = (liu_features, psp_features)
# Made again for each batch that needs them: a million frames' gauges would take 2 GB.
STREAMED: tuple[Family, ...] = (tile_gauges, sun_features)
