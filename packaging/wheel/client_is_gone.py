"""Installed as bailiff.py, which Python reads only if bailiff/__init__.py is gone.

bailiff-client owns that file too, so pip takes it away with that distribution.
"""

raise ImportError(
    "The files of bailiff-runtime's client are gone, as happens when bailiff-client is "
    "uninstalled beside it. Run `pip uninstall bailiff-runtime`, and install it again."
)
