"""Builds the wheel bailiff-runtime: the client's wheel, with the program and its libraries added.

pip calls the hooks of PEP 517 here. scripts/package runs `backend.py PROGRAM FOLDER`.
"""

import email
import email.policy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from compiling import CHECKOUT, compile_program
from licences import add_licences

HERE = Path(__file__).resolve().parent
SUMMARY = "The program bailiff, a durable control plane for judgment jobs, and its Python client"


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return (HERE / "requirements.txt").read_text().split()


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """With this, pip finds a conflict among dependencies before anything is compiled."""
    with tempfile.TemporaryDirectory() as scratch:
        info = unpack_client_as_runtime(Path(scratch))
        (info / "RECORD").unlink()
        shutil.move(info, metadata_directory)
    return info.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    return make_wheel(compile_program(), Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sys.exit("bailiff has no source distribution. Build the wheel with `scripts/package --wheel`.")


def make_wheel(program: Path, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tree = unpack_client_as_runtime(scratch).parent
        add_program(program, tree)
        bare = output_of(scratch / "bare", "wheel", "pack", tree, "--dest-dir")
        # It is unpacked at once, as only then is it known whose licences it needs.
        repaired = output_of(scratch / "repaired", "auditwheel", "repair", bare, "-z0", "-w")
        tree = output_of(scratch / "whole", "wheel", "unpack", repaired, "--dest")
        add_licences(program, tree)
        wheel = output_of(scratch / "packed", "wheel", "pack", tree, "--dest-dir")
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(wheel, folder / wheel.name))


def unpack_client_as_runtime(scratch: Path) -> Path:
    """Returns the .dist-info folder. The version and the dependencies stay the client's."""
    client = CHECKOUT / "clients/python"
    wheel = output_of(scratch / "client", "flit_core.wheel", client, "--outdir")
    (info,) = output_of(scratch / "tree", "wheel", "unpack", wheel, "--dest").glob("*.dist-info")
    info = info.rename(info.with_name(info.name.replace("bailiff_client", "bailiff_runtime")))

    unfolded = email.policy.default.clone(max_line_length=None, utf8=True)
    metadata = email.message_from_bytes((info / "METADATA").read_bytes(), policy=unfolded)
    metadata.replace_header("Name", "bailiff-runtime")
    metadata.replace_header("Summary", SUMMARY)
    metadata["Import-Name"] = "bailiff_runtime; private"
    metadata.set_payload("")
    (info / "METADATA").write_bytes(metadata.as_bytes() + (CHECKOUT / "README.md").read_bytes())

    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: bailiff\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    (info / "entry_points.txt").write_text("[console_scripts]\nbailiff = bailiff_runtime:main\n")
    return info


def add_program(program: Path, tree: Path) -> None:
    installed = tree / "bailiff/bin/bailiff"
    installed.parent.mkdir()
    subprocess.run(["strip", "-o", installed, program], check=True)
    installed.chmod(0o755)
    shutil.copy(HERE / "bailiff_runtime.py", tree)
    shutil.copy(HERE / "client_is_gone.py", tree / "bailiff.py")
    (tree / "bailiff/__main__.py").write_text("from bailiff_runtime import main\n\nmain()\n")


def output_of(folder: Path, module: str, *arguments: str | Path) -> Path:
    """Runs a tool with a new folder as its last argument, and returns what it made there."""
    folder.mkdir()
    command = [sys.executable, "-m", module, *arguments, folder]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nThe wheel was not built, as {module} failed.")
    (made,) = folder.iterdir()
    return made


if __name__ == "__main__":
    print(make_wheel(*map(Path, sys.argv[1:])))
