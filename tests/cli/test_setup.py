"""scripts/setup on a machine that lacks the programs. The package managers and sudo are stand-ins."""

import os
import pty
import shutil
import subprocess

import pytest

from tests.harness import ROOT

LOG = " ".join(map(str, range(100)))


def bare_path(site):
    folder = site.out / "bin"
    folder.mkdir()
    for name in ("bash", "sh", "dirname", "grep", "tail"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


def set_up(site, manager, typed, *arguments, then=":", script="setup", code=0):
    """What it says, and what it ran. `typed` is the answer at a terminal; None means that there is none."""
    folder = bare_path(site)
    record = f'echo "${{0##*/}} $*" >> {site.out}/ran'
    for name, body in {
        "id": "echo 1000",
        "uv": ":",
        "sudo": f'echo sudo >> {site.out}/ran; "$@"',
        manager: f"{record}; for n in {LOG}; do echo Unpacking $n; done; {then}",
        # It finds no font.
        "find": ":",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    stdin = subprocess.DEVNULL if typed is None else terminal
    done = subprocess.run(
        [ROOT / "scripts" / script, *arguments],
        env={"PATH": str(folder)},
        stdin=stdin,
        capture_output=True,
        text=True,
        check=False,
    )
    os.close(keyboard)
    os.close(terminal)
    assert (done.stdout, done.returncode) == ("", code)
    return done.stderr, (site.out / "ran").read_text() if (site.out / "ran").exists() else ""


@pytest.mark.parametrize("manager", ["apt-get", "dnf"])
def test_it_names_the_packages_and_installs_them_when_told_to(site, manager):
    said, ran = set_up(site, manager, "y")
    assert "bubblewrap ripgrep git" in said
    assert ran.startswith("sudo\n")
    assert ran.splitlines()[-1].startswith(f"{manager} install")
    assert "bubblewrap ripgrep git" in ran
    assert "Unpacking" not in said
    assert "noto" not in ran
    assert "scripts/setup --fonts" in said


def test_the_large_fonts_come_when_they_are_asked_for(site):
    _, ran = set_up(site, "apt-get", "y", "--fonts")
    assert "fonts-noto-cjk" in ran


def test_a_refusal_of_the_package_manager_is_shown_by_the_end_of_its_log(site):
    said, _ = set_up(site, "apt-get", "y", then="echo No space left; exit 1")
    assert "No space left" in said
    assert "Unpacking 0" not in said


@pytest.mark.parametrize("typed", ["n", "", None])
def test_it_never_uses_sudo_unasked_and_goes_on_without(site, typed):
    said, ran = set_up(site, "apt-get", typed)
    assert "sudo sh -c 'apt-get update" in said
    assert ran == ""


def test_the_tests_name_all_that_they_lack_in_one_command_and_do_not_start(site):
    said, ran = set_up(site, "apt-get", "n", script="test", code=1)
    (command,) = (line for line in said.splitlines() if "apt-get install" in line)
    assert {"bubblewrap", "curl", "fonts-noto-cjk"} <= set(command.split())
    assert "none was run" in said
    assert ran == ""


def test_without_uv_and_pythons_venv_module_it_stops_and_names_them(site):
    # A copy, which has no .tools with uv beside it.
    scripts = shutil.copytree(ROOT / "scripts", site.out / "scripts")
    done = site.cli(command=[scripts / "setup"], PATH=bare_path(site))
    assert done.returncode == 1
    assert "python3-venv" in done.stderr.splitlines()[-1]
