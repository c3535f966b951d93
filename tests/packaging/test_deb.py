"""What is in the Debian package. scripts/try-fresh installs it."""

import re
import shutil
import stat

import pytest
from installing import run


@pytest.fixture(scope="module")
def unpacked(deb):
    run("dpkg-deb", "--raw-extract", deb, "unpacked", home=deb.parent)
    return deb.parent / "unpacked"


def field(deb, name):
    return run("dpkg-deb", "--field", deb, name, home=deb.parent).stdout.strip()


def test_it_is_named_for_the_programs_version(deb, unpacked):
    version = run(unpacked / "usr/bin/bailiff", "--version", home=unpacked).stdout.strip()
    assert f"{field(deb, 'Package')} {field(deb, 'Version')}" == version


def test_each_file_is_where_debian_looks_for_it(unpacked):
    wanted = [
        "lib/systemd/system/bailiff.service",
        "usr/include/bailiff/bailiff.hpp",
        "usr/lib/cmake/bailiff/bailiff-config.cmake",
        "usr/lib/libbailiff.so.0",
        "usr/share/bash-completion/completions/bailiff",
        "usr/share/doc/bailiff/docs/operating/install.md",
        "usr/share/fish/vendor_completions.d/bailiff.fish",
        "usr/share/man/man1/bailiff.1.gz",
        "usr/share/zsh/vendor-completions/_bailiff",
    ]
    assert [name for name in wanted if not (unpacked / name).is_file()] == []
    assert not (unpacked / "usr/share/zsh/site-functions").exists()


def test_it_has_a_changelog_for_its_version_and_the_notice_of_what_is_compiled_in(deb, unpacked):
    docs = unpacked / "usr/share/doc/bailiff"
    entry = run("dpkg-parsechangelog", "--file", docs / "changelog.gz", home=unpacked)
    assert entry.stderr == ""
    assert f"\nVersion: {field(deb, 'Version')}\n" in entry.stdout
    assert "Upstream-Name: CLI11" in (docs / "copyright").read_text()


# It brings over a hundred packages, so only `scripts/try-fresh deb` installs it.
@pytest.mark.skipif(not shutil.which("lintian"), reason="lintian is not installed")
def test_lintian_finds_no_error(deb):
    run("lintian", "--fail-on", "error", deb, home=deb.parent)


def test_it_depends_on_what_it_runs_and_on_nothing_for_building(deb):
    names = {each.split()[0] for each in field(deb, "Depends").split(", ")}
    assert {"adduser", "ca-certificates", "python3"} <= names
    assert {"libc6", "libcaf-core0.17", "libcurl4", "libpq5", "libsqlite3-0", "libssl3"} <= names
    for library in ("libcmark", "libcsv", "libpugixml", "libzip"):
        assert any(name.startswith(library) for name in names), library
    assert [name for name in names if name.endswith("-dev")] == []


@pytest.mark.parametrize("name", ["usr/bin/bailiff", "usr/lib/libbailiff.so.0"])
def test_binaries_are_stripped(unpacked, name):
    assert ", stripped" in run("file", "--dereference", name, home=unpacked).stdout


def test_an_upgrade_keeps_every_edited_config_and_secrets_are_private(unpacked):
    configs = {f"/{path.relative_to(unpacked)}" for path in unpacked.glob("etc/*/*")}
    assert set((unpacked / "DEBIAN/conffiles").read_text().split()) == configs
    assert stat.S_IMODE((unpacked / "etc/bailiff/server.env").stat().st_mode) == 0o600


def test_it_owns_no_data_that_dpkg_could_remove(unpacked):
    assert {path.name for path in unpacked.iterdir()} == {"DEBIAN", "etc", "lib", "usr"}


def test_the_services_config_loads_as_shipped_and_with_its_example(unpacked, tmp_path):
    shipped = (unpacked / "etc/bailiff/bailiff.yaml").read_text()
    example = re.sub(r"(?m)^# ", "", shipped.partition("routes: []\n")[2])
    assert "house-rules" in example
    for config in (shipped, example):
        (tmp_path / "bailiff.yaml").write_text(config)
        assert run(unpacked / "usr/bin/bailiff", "list", "--json", home=tmp_path).stdout == ""
