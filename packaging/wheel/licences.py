"""Gives a wheel the licence of each library in it, from Debian's copyright files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# The program has these compiled in, from their headers.
HEADERS = {
    "Boost": "/usr/include/boost/version.hpp",
    "CLI11": "/usr/include/CLI/CLI.hpp",
    "UTF8-CPP": "/usr/include/utf8cpp/utf8.h",
}
COMMON = Path("/usr/share/common-licenses")
INTRODUCTION = """\
This wheel has other people's libraries in it. Each line below names a library, the source
package that it was built from, and the file here that has its licence. Where that refers to
/usr/share/common-licenses, look in common-licenses here.

Get a library's source with `apt-get source SOURCE=VERSION`, or from
https://snapshot.debian.org/package/SOURCE/VERSION/. The files in bailiff_runtime.libs differ from
the package's only in the names and paths by which they are loaded. You may replace them.

"""


def add_licences(program: Path, tree: Path) -> None:
    (info,) = tree.glob("*.dist-info")
    folder = info / "licenses"
    (folder / "common-licenses").mkdir(parents=True)
    originals = bundled(program, tree) | {name: Path(path) for name, path in HEADERS.items()}
    lines = []
    # The packages of one source mostly have the same notice, and Boost's takes 2 MB.
    copies: dict[bytes, str] = {}
    for name, original in originals.items():
        package, source = origin(original)
        notice = Path("/usr/share/doc", package, "copyright")
        if package and notice.is_file():
            copy = copies.setdefault(notice.read_bytes(), f"{package}.copyright")
            copy_notice(notice, folder / copy)
            lines.append(f"{name}  {source}  {copy}\n")
        else:
            lines.append(f"{name}: its licence was not found. Do not pass this wheel on.\n")
            print(lines[-1], end="", file=sys.stderr)
    (folder / "README").write_text(INTRODUCTION + "".join(lines))


def bundled(program: Path, tree: Path) -> dict[str, Path]:
    """Each library that auditwheel copied, by its new name, which has a hash in it."""
    loaded = re.findall(r"=> (/.*) \(0x", subprocess.check_output(["ldd", program], text=True))
    originals = {path.name: path for path in (Path(each).resolve() for each in loaded)}
    copies = sorted(path.name for path in tree.glob("*.libs/*"))
    return {name: originals[re.sub(r"-[0-9a-f]{8}(?=\.)", "", name)] for name in copies}


def origin(file: Path) -> tuple[str, str]:
    """Its package and `SOURCE=VERSION`, or empty strings if dpkg does not know it."""
    # dpkg knows some files of /usr/lib by their older path in /lib.
    for path in (str(file), str(file).removeprefix("/usr")):
        if owner := dpkg_query("--search", path).partition(": ")[0]:
            source = dpkg_query("--show", "--showformat=${source:Package}=${source:Version}", owner)
            return owner.partition(":")[0], source
    return "", ""


def dpkg_query(*arguments: str) -> str:
    if not shutil.which("dpkg-query"):
        return ""
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def copy_notice(notice: Path, copy: Path) -> None:
    """Debian's notices leave out the text of the best-known licences, so that is copied too."""
    shutil.copyfile(notice, copy)
    for name in re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text(errors="replace")):
        if (COMMON / name).is_file():
            shutil.copyfile(COMMON / name, copy.parent / "common-licenses" / name)
