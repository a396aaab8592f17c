#!/usr/bin/env python3
"""Set up a checkout and run it. Needs only Python 3.11 or later and Node 20 or later.

python run.py app [--port N]     open the app
python run.py test [PYTEST ARGS] run every test
python run.py install            only install what the tests and the linters need
python run.py lint               ruff, mypy and the import rules
python run.py floors             the quick tests, on the oldest numpy and pandas that are allowed
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
FLOORS = ROOT / ".venv-floors"
BIN = "Scripts" if os.name == "nt" else "bin"
SCRIPTS = ENVIRONMENT / BIN

# Reading, tables, exports and both kinds of fit: where the libraries' versions show.
QUICK_TESTS = ("tests/data/test_field.py", "tests/released", "tests/test_docstrings.py")

# What the tests drive, by program and by Debian package.
SYSTEM_TOOLS = {
    "chromium": "chromium",
    "firefox-esr": "firefox-esr",
    "Rscript": "r-base-core",
    "WebKitWebDriver": "webkit2gtk-driver",
    "xvfb-run": "xvfb",
    "xauth": "xauth",
    "dbus-launch": "dbus-x11",
}
ALSO_CALLED = {"chromium": ("chromium-browser", "google-chrome"), "firefox-esr": ("firefox",)}


def run(*command):
    if code := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(code)


def python(*arguments, environment=ENVIRONMENT):
    run(environment / BIN / "python", "-m", *arguments)


def install(*requirements, environment=ENVIRONMENT):
    """Install the checkout, unless that was done for this pyproject.toml."""
    recipe = hashlib.sha256(repr(requirements).encode() + (ROOT / "pyproject.toml").read_bytes())
    done = environment / f"installed-{recipe.hexdigest()[:12]}"
    if not done.exists():
        print(f"Installing into {environment.name}", flush=True)
        venv.create(environment, with_pip=True)
        options = ("--quiet", "--no-compile", "--editable")
        python("pip", "install", *options, *requirements, environment=environment)
        done.touch()


def check_floors(*arguments):
    declared = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    oldest = map("==".join, re.findall(r'"(numpy|pandas)>=([\d.]+)"', declared))
    install(".", *oldest, "hypothesis", "mpmath", "pytest", "pytest-xdist", environment=FLOORS)
    python("pytest", "--numprocesses=2", *(arguments or QUICK_TESTS), environment=FLOORS)


def missing_tools():
    return [
        package
        for program, package in SYSTEM_TOOLS.items()
        if not any(map(shutil.which, (program, *ALSO_CALLED.get(program, ()))))
    ]


def install_tools():
    if (missing := missing_tools()) and Path("/etc/debian_version").exists():
        sudo = () if os.geteuid() == 0 else ("sudo",)
        subprocess.run([*sudo, "apt-get", "update", "-qq"])
        for package in missing:
            subprocess.run(
                [*sudo, "apt-get", "install", "-qqy", "--no-install-recommends", package]
            )
    missing = missing_tools()
    if "chromium" in missing and not os.environ.get("IMM_CHROMIUM"):
        python("playwright", "install", "chromium")
    if others := [package for package in missing if package != "chromium"]:
        print(f"Some tests will fail until you install {' and '.join(others)}.", flush=True)


def main(command="", *arguments):
    if command == "app":
        install(".")
        python("imm", "serve", "--open", *arguments)
    elif command == "test":
        install(".[dev]")
        # Built once here, so that the test processes do not each build it.
        build = "from imm.site.build import built_site; built_site()"
        with subprocess.Popen([SCRIPTS / "python", "-c", build], cwd=ROOT) as building:
            install_tools()
        if building.returncode:
            sys.exit(building.returncode)
        python("pytest", "--numprocesses=2", "--dist=worksteal", *arguments)
    elif command == "install":
        install(".[dev]")
    elif command == "floors":
        check_floors(*arguments)
    elif command == "lint":
        install(".[dev]")
        python("ruff", "check")
        python("ruff", "format", "--check")
        python("mypy")
        run(SCRIPTS / "lint-imports")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
