import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

from imm.errors import InputError
from imm.site import downloads, pins
from imm.site.build import built_site, export_site
from imm.site.server import site_server

CHECKOUT = Path(__file__).parents[2]


def test_the_explorer_starts_on_at_most_14_mb():
    site = built_site()
    later = ("worker.zip", "examples.zip", "THIRD-PARTY-NOTICES.txt")
    files = [path for path in site.rglob("*.*") if path.is_file() and path.name not in later]
    files = [path for path in files if path.parent.name != "guide"]
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) <= 14_000_000


def test_the_page_loads_nothing_by_an_absolute_address():
    page = (built_site() / "index.html").read_text(encoding="utf-8")
    loaded = re.findall(r'<(?:script|link|img|source)\b[^>]*?(?:src|srcset|href)="([^"]+)"', page)
    assert len(loaded) > 10
    assert all((built_site() / address).is_file() and address[0] != "/" for address in loaded)


def test_every_bundled_part_has_its_notice():
    notices = (built_site() / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    titles = (
        " ".join(re.findall(r"^=+\n(.*)\n=+$", notices, re.MULTILINE)).lower().replace("_", "-")
    )
    bundled = [*pins.PAGE_WHEELS, *pins.WORKER_WHEELS, *(pin.name for pin in pins.WORKER_PYPI)]
    bundled += ["openblas", "freetype", "highs", "superlu", "arpack", "libffi", "expat"]
    assert "PYTHON SOFTWARE FOUNDATION LICENSE VERSION 2" in notices
    assert re.search(r"Emscripten authors\s+MIT License\s+Permission is hereby granted", notices)
    assert [n for n in (*bundled, "pyodide", "pyscript", "jeam") if f"{n} " not in titles] == []


def test_build_replaces_an_earlier_build_but_never_other_files(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        export_site(tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"

    folder = tmp_path / "site"
    export_site(folder)
    (folder / "CNAME").write_text("example.org")
    export_site(folder)
    assert {p.name for p in folder.iterdir()} == {
        "CNAME",
        *(p.name for p in built_site().iterdir()),
    }

    for name in ("sw.js", "index.html"):
        edited = (folder / name).read_bytes() + b"mine"
        (folder / name).write_bytes(edited)
        with pytest.raises(InputError, match=f"{name} was changed"):
            export_site(folder)
        assert (folder / name).read_bytes() == edited


def test_a_download_with_the_wrong_hash_is_refused_and_not_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("IMM_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="pinned hash"):
        downloads.npm_package(pins.WS._replace(sha256="0" * 64))
    assert not list(tmp_path.glob("*/*"))


def test_a_port_in_use_gets_a_message(tmp_path):
    with site_server(tmp_path, 0) as first, pytest.raises(InputError, match="--port"):
        site_server(tmp_path, first.server_port)


def test_installed_from_a_git_url_the_package_builds_and_serves(tmp_path):
    """pip makes a wheel of the repository and installs that, so this covers both ways in."""
    source, home = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "_site"))
    (source / "static/styles/base.css").write_text("/* only in the installed copy */")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run(git + step, cwd=source, check=True, capture_output=True)
    venv.create(home)
    places = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    scripts = Path(places["scripts"])
    install = ["install", "--quiet", "--no-deps", f"git+{source.as_uri()}"]
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", scripts / "python", *install], check=True
    )
    shutil.move(source, tmp_path / "moved")
    # The libraries are borrowed. A folder named in a .pth file brings no editable install along.
    Path(places["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    subprocess.run([scripts / "imm", "build", "out"], check=True, **outside)
    assert "only in the installed copy" in (tmp_path / "out/index.html").read_text(encoding="utf-8")
    assert (tmp_path / "out/guide/fitting.html").exists()
    serve = [scripts / "imm", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, **outside) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert (
                urllib.request.urlopen(address).read() == (tmp_path / "out/index.html").read_bytes()
            )
        finally:
            server.terminate()


def test_importing_the_package_and_asking_for_help_load_no_heavy_library():
    code = (
        "import atexit, json, sys, imm, imm.cli\n"
        "atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr))\n"
        "imm.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert "serve" in done.stdout
    assert not {"scipy", "pandas", "matplotlib"} & set(json.loads(done.stderr))
