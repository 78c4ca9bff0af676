"""Settings: their shape, and the layers they are read from."""

from cortexd.settings.layers import load_settings
from cortexd.settings.schema import Settings

__all__ = ["Settings", "load_settings"]
