"""Two distributions own this package's files, and pip does not notice when both are there."""

import warnings
from pathlib import Path


def warn_of_twin() -> None:
    packages = Path(__file__).parents[1]
    if all(any(packages.glob(f"bailiff_{name}-*.dist-info")) for name in ("client", "runtime")):
        warnings.warn(
            "bailiff-client and bailiff-runtime are both installed, and overwrite each other's "
            "files. Run `pip uninstall bailiff-client bailiff-runtime`, and install only one: "
            "bailiff-runtime has the client in it.",
            stacklevel=3,
        )
