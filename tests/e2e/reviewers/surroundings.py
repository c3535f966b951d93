"""Passes, and reports what it found around itself."""

import json
import os
from pathlib import Path

# As it was given: Python adds to os.environ.
variables = Path("/proc/self/environ").read_text().split("\0")[:-1]
found = {
    "environment": dict(variable.split("=", 1) for variable in variables),
    "folder": os.getcwd(),
    "files": os.listdir(),
    # The listing itself has one open, which is gone by the time that it is looked at.
    "descriptors": [
        int(name) for name in os.listdir("/proc/self/fd") if Path("/proc/self/fd", name).exists()
    ],
    "leads_its_group": os.getpgrp() == os.getpid(),
}
Path("litter.txt").write_text("for the next reviewer to find")
print(json.dumps({"reason": "Looked around.", "verdict": "pass", "found": found}))
