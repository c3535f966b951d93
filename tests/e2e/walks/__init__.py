"""For each page that shows commands, a function that follows its blocks in order."""

from walks import gates, guide, internals, operating, programs, routes
from walks.registry import WALKS

__all__ = ["WALKS", "gates", "guide", "internals", "operating", "programs", "routes"]
