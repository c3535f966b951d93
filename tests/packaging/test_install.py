"""What `cmake --install` puts in a prefix works with no checkout."""

import re

import pytest
from installing import BUILD, CHECKOUT, commands_and_options, follow, run


def test_init_and_the_run_that_it_suggests_work_in_an_empty_folder(home, tmp_path):
    suggested = run("bailiff", "init", home=home, cwd=tmp_path).stdout.splitlines()[-1]
    report = run("sh", "-c", suggested, home=home, cwd=tmp_path, status=1).stdout
    assert "2 passed, 1 rejected. 3 asked now" in report


def test_the_first_steps_on_the_page_work(home):
    assert "Rejected: chapters/03" in follow("bailiff init", home, status=1).stdout


def test_nothing_that_is_loaded_points_back_to_the_checkout(home, prefix):
    binaries = [prefix / "bin/bailiff", *prefix.glob("lib*/libbailiff.so")]
    configs = list(prefix.glob("lib*/cmake/bailiff/*"))
    assert len(binaries) == 2
    assert configs
    text = run("readelf", "--dynamic", *binaries, home=home).stdout
    text += "".join(config.read_text() for config in configs)
    assert f"{CHECKOUT}/" not in text
    assert str(BUILD) not in text


def test_the_example_builds_by_find_package_and_runs(home, prefix):
    follow("cmake -S examples/embed", home)
    assert f"=> {prefix}/" in run("ldd", "build/embed/embed", home=home).stdout
    assert (home / "build/embed/data/bailiff.db").is_file()


@pytest.mark.parametrize(("wanted", "is_found"), [("0.1", True), ("99", False)])
def test_find_package_checks_the_version(home, prefix, tmp_path, wanted, is_found):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        "project(user NONE)\n"
        f"find_package(bailiff {wanted} QUIET)\n"
        'message(STATUS "found: ${bailiff_FOUND}")\n'
    )
    done = run(
        "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", ".", home=home, cwd=tmp_path
    )
    assert f"found: {is_found:d}" in done.stdout


def test_the_header_includes_only_the_standard_library(prefix):
    headers = [path for path in (prefix / "include").rglob("*") if path.is_file()]
    assert prefix / "include/bailiff/bailiff.hpp" in headers
    text = "".join(header.read_text() for header in headers)
    included = re.findall(r'^\s*#\s*include\s*[<"](.*)[>"]', text, re.M)
    assert included
    assert [name for name in included if not re.fullmatch(r"[a-z_]+|bailiff/.*", name)] == []


def test_the_man_page_renders_without_warnings_and_names_every_command_and_option(home):
    page = run("env", "MANWIDTH=80", "man", "--warnings=w", "bailiff", home=home)
    assert page.stderr == ""
    commands = commands_and_options(home)
    common = commands.pop(())
    assert ("token", "create") in commands
    assert [option for option in common if option not in page.stdout] == []
    sections = re.split(r"^   bailiff ", page.stdout, flags=re.M)[1:]
    for path, options in commands.items():
        own = "".join(text for text in sections if tuple(text.split()[: len(path)]) == path)
        assert own, path
        assert options - common <= set(re.findall(r"^ +(--[\w-]+)", own, re.M)), path
