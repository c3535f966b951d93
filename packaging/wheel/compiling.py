"""Compiles the program for `pip install`, or says what this system lacks for that."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build/pip"
WITHOUT_COMPILING = (
    "A wheel that `scripts/package --wheel` built elsewhere needs none of them. Nor does the "
    "client alone: add #subdirectory=clients/python to the URL."
)


def compile_program() -> Path:
    if sys.platform != "linux":
        sys.exit("The program runs only on Linux. Here, install the client alone: clients/python.")
    # Another compiler may have warnings of its own, which are no reason to refuse an install.
    options = ["-DBAILIFF_TESTS=OFF", "-DBAILIFF_WARNINGS_AS_ERRORS=OFF", "--log-level=WARNING"]
    if not cmake("--preset", "release", "--fresh", "-B", BUILD, *options):
        sys.exit(f"\n{what_is_missing()}\n\n{WITHOUT_COMPILING}")
    cores = str(len(os.sched_getaffinity(0)))
    if not cmake("--build", BUILD, "--parallel", cores, "--target", "bailiff"):
        sys.exit("\nbailiff did not compile: see above. It is known to compile on Debian 12.")
    return BUILD / "bailiff"


def cmake(*arguments: str | Path) -> bool:
    program = shutil.which("cmake")
    return bool(program and subprocess.run([program, *arguments], cwd=CHECKOUT).returncode == 0)


def what_is_missing() -> str:
    """CMake stops at the first thing that it lacks, and does not know the package's name."""
    script = 'source scripts/lib/common.sh; echo "${build_packages[@]}"'
    needed = subprocess.check_output(["bash", "-c", script], cwd=CHECKOUT, text=True).split()
    if shutil.which("dpkg-query") and (missing := [it for it in needed if not is_installed(it)]):
        return (
            "bailiff cannot be compiled, as system packages are missing. On Debian 12, run:\n\n"
            f"  sudo apt install --no-install-recommends {' '.join(missing)}"
        )
    return (
        "bailiff cannot be compiled here. It needs CMake 3.25 or later, and this system's "
        f"equivalents of these packages of Debian 12:\n\n  {' '.join(needed)}"
    )


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"
