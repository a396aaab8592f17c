"""Putting the site together. All that the page loads is in folders named after their content, so
that two releases can never mix."""

import json
import os
import shutil
import tempfile
import tomllib
from html import escape
from pathlib import Path
from string import Template

from imm.errors import InputError
from imm.site import interpreter
from imm.site.downloads import cached, digest, integrity
from imm.site.earlier import earlier_build
from imm.site.examples import write_examples
from imm.site.guide import guide_files
from imm.site.notices import notice
from imm.site.runtime import runtime_folder
from imm.site.worker_only import worker_only
from imm.writing import replace_files, writing

_PACKAGE = Path(__file__).parents[1]
# An installed package carries the page's files; a checkout has them at its top.
_WEB = next(p for p in (_PACKAGE / "site/web", _PACKAGE.parent) if (p / "index.html").exists())
_NOTICES = "THIRD-PARTY-NOTICES.txt"

_PRERENDER = """
import shutil, sysconfig
for archive in ("page.zip", "imm.zip"):
    shutil.unpack_archive(f"/build/{archive}", sysconfig.get_path("purelib"))
from pathlib import Path
from imm.app.prerender import write_start_state
write_start_state(Path("/build/start"))
"""


def built_site() -> Path:
    """The site for the present sources, in the cache."""
    sources = [
        *_PACKAGE.rglob("*.py"),
        *_PACKAGE.rglob("*.mjs"),
        *(path for path in (_WEB / "static").rglob("*.*") if path.suffix != ".pyc"),
        *_WEB.glob("docs/*.*"),
        _WEB / "README.md",
        _WEB / "index.html",
        _WEB / "pyscript.toml",
    ]
    return cached(f"sites/{digest(path.read_bytes() for path in sorted(sources))}", _build)


def export_site(folder: Path) -> None:
    """Write the site to a folder that is new, empty, or holds an earlier build."""
    with writing(folder):
        own = earlier_build(folder) if folder.is_dir() else []
        if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not own):
            raise InputError(f"{folder} already holds other files. Name a new or empty folder.")
    site = built_site()
    paths = (path for path in site.rglob("*") if path.is_file())
    files = {path.relative_to(site).as_posix(): path.read_bytes() for path in paths}
    with writing(folder):
        replace_files(folder, files, own)


def _build(site: Path) -> None:
    runtime = runtime_folder()
    with tempfile.TemporaryDirectory(dir=site.parent) as scratch:
        app = Path(scratch) / "app"
        app.mkdir()
        example_notices = write_examples(app / "examples.zip")
        fragments = _write_app(app, runtime)
        folders = {"runtime": _publish(runtime, site, "runtime"), "app": _publish(app, site, "app")}
    own = notice("imm", _read("LICENSE"))
    bundled = (runtime / "notices.txt").read_text(encoding="utf-8")
    (site / _NOTICES).write_text(own + example_notices + bundled, encoding="utf-8")
    (site / ".nojekyll").touch()
    _write_guide(site / "guide", folders["app"])
    # The page names all else by its content, so that any change makes a new release.
    documents = digest(p.read_bytes() for p in (site / _NOTICES, *sorted(site.glob("guide/*"))))
    page = _page(site, folders, fragments | {"documents": documents})
    release = digest([page.encode(), _read("static/sw.js").encode()])
    (site / "index.html").write_bytes(page.replace("RELEASE_NAME", release).encode())
    write_service_worker(site, release)


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _write_app(app: Path, runtime: Path) -> dict[str, str]:
    """Write our own code and the start state's pictures. Gives the start state's HTML by page."""
    for name in ("main.py", "worker.py", "archives.py", "icon.svg"):
        shutil.copy(_WEB / "static" / name, app)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        native_only = shutil.ignore_patterns("__pycache__", "__main__.py", "cli", "site")
        shutil.copytree(_PACKAGE, work / "code" / "imm", ignore=native_only)
        for source in worker_only(work / "code"):
            os.renames(source, work / "later" / source.relative_to(work / "code"))
        interpreter.compile_folders(work)
        interpreter.write_archive(work / "later", app / "worker.zip")
        interpreter.write_archive(work / "code", app / "imm.zip")
        for archive in (app / "imm.zip", runtime / "page.zip"):
            shutil.copy(archive, work)
        interpreter.run_in_pyodide(_PRERENDER, work)
        for picture in (work / "start").glob("*.png"):
            shutil.copy(picture, app)
        return {p.stem: p.read_text(encoding="utf-8") for p in (work / "start").glob("*.html")}


def _write_guide(folder: Path, app: str) -> None:
    styles = _read("static/styles/base.css") + _read("static/guide/guide.css")
    frame = Template(_read("static/guide/page.html")).safe_substitute(app=app, styles=styles)
    folder.mkdir()
    for name, content in guide_files(_WEB, Template(frame)).items():
        (folder / name).write_bytes(content)


def _publish(folder: Path, site: Path, label: str) -> str:
    files = sorted(path for path in folder.iterdir() if path.name != "notices.txt")
    name = f"{label}-{digest(path.read_bytes() for path in files)}"
    (site / name).mkdir()
    for path in files:
        os.link(path, site / name / path.name)
    return name


def _page(site: Path, folders: dict[str, str], fragments: dict[str, str]) -> str:
    runtime, app = folders["runtime"], folders["app"]
    config = tomllib.loads(Template(_read("pyscript.toml")).substitute(folders))
    early = [
        *(f"{runtime}/{name}" for name in ("pyodide.asm.wasm", "python_stdlib.zip", "page.zip")),
        f"{runtime}/pyodide-lock.json",
        f"{app}/imm.zip",
        f"{app}/archives.py",
        f"{app}/main.py",
    ]
    worker = config | {"files": config["files"] | config["worker"]["files"]}
    loader_settings = {
        "downloads": {path: (site / path).stat().st_size for path in early},
        "core": f"./{runtime}/core.js",
        "worker": {"src": config["worker"]["script"], "config": json.dumps(worker)},
    }
    modules = sorted((site / runtime).glob("*js"))
    texts = {f"text_{p.stem}": _read(f"static/text/{p.name}") for p in _WEB.glob("static/text/*")}
    # Styles and the loader are inline, so one response is enough for a page that explains itself.
    return Template(_read("index.html")).substitute(
        folders | texts | {name: html.replace("$app", app) for name, html in fragments.items()},
        styles="".join(_read(f"static/styles/{p.name}") for p in _style_sheets()),
        oldest=_read("static/oldest.js"),
        loader=_read("static/loader.js").replace("LOADER_SETTINGS", json.dumps(loader_settings)),
        preloads="".join(f'<link rel="modulepreload" href="{runtime}/{m.name}">' for m in modules),
        config=escape(json.dumps(config)),
    )


def _style_sheets() -> list[Path]:
    return sorted(_WEB.glob("static/styles/*.css"), key=lambda path: (path.stem != "base", path))


def write_service_worker(site: Path, release: str) -> None:
    paths = sorted(
        p for p in site.rglob("*") if p.is_file() and p.name not in (".nojekyll", "sw.js")
    )
    files = [
        (
            path.relative_to(site).as_posix().replace("index.html", "./"),
            integrity(path.read_bytes()),
        )
        for path in paths
    ]
    header = f"const RELEASE = {json.dumps(release)};\nconst FILES = {json.dumps(files)};\n"
    (site / "sw.js").write_text(header + _read("static/sw.js"), encoding="utf-8")
