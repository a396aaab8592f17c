"""The Guide has every page of the manual, and no link into it or within it is dead."""

import re
from pathlib import Path
from string import Template
from urllib.parse import unquote, urljoin

from imm.app.widgets import guide_link
from imm.site.guide import guide_files

ROOT = Path(__file__).parents[2]
FRAME = Template("<title>$title</title>$text<nav>$menu</nav>")
FILES = {f"guide/{name}": content for name, content in guide_files(ROOT, FRAME).items()}


def is_dead(address):
    file, _, anchor = unquote(address).partition("#")
    return file not in FILES or (bool(anchor) and f' id="{anchor}"'.encode() not in FILES[file])


def test_no_link_within_the_guide_is_dead():
    links = {
        urljoin(name, target)
        for name, content in FILES.items()
        if name.endswith(".html")
        for target in re.findall(r'<\w+ (?:href|src)="(?!https?:)([^"]*)"', content.decode())
    }
    assert {f"guide/{path.stem}.html" for path in ROOT.glob("docs/*.md")} < links
    assert sorted(filter(is_dead, links)) == []


def test_no_link_from_the_site_is_dead():
    code = "".join(path.read_text("utf-8") for path in ROOT.glob("imm/app/**/*.py"))
    sections = re.findall(r'"([a-z-]+#[\w-]+)"', code) + re.findall(r'guide_link\("(.+?)"', code)
    assert len(sections) > 15
    links = [guide_link(section, "it").attributes["href"] for section in sections]
    for page in (ROOT / "index.html", *ROOT.glob("static/**/*.html")):
        links += re.findall(r'href="(guide/[^"]+)"', page.read_text("utf-8"))
    assert sorted(filter(is_dead, links)) == []
    assert is_dead("guide/fitting.html#no-such-section")


def test_pages_are_found_and_follow_the_readme(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("| [Z](docs/z.md) | Last |\n| [M](docs/m.md) | Middle |\n")
    for name in "amz":
        (tmp_path / f"docs/{name}.md").write_text(
            f"# {name}\n## 1. `x` & y\n## 1. `x` & y\n"
            "<script> costs $5: [code](../run.py)\n\n[z.md](z.md)"
        )
    files = guide_files(tmp_path, FRAME)
    assert list(files) == ["index.html", "z.html", "m.html", "a.html"]
    page = files["a.html"].decode()
    assert re.findall(r'<h2 id="(.*?)"', page) == ["1-x--y", "1-x--y-1"]
    assert "<p>&lt;script&gt; costs $5: code</p>" in page
    assert '<p><a href="z.html">Z</a></p>' in page
