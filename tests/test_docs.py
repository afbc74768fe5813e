import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if "python" in dict(blocks(p))], ids=name)
def test_the_examples_run(page, run):
    namespace = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
        elif language == "console" and page.name == "tutorial.md":
            for line in re.findall(r"^\$ fewlabels (.*)", code, re.M):
                run(*shlex.split(line))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, link


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_source_files_that_a_page_names_exist(page):
    folders = ("src", "tests", "benchmarks", "docs")
    files = [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`(?:: `(?:\w+\.)?(\w+)`)?", page.read_text(encoding="utf-8"))
    for file, function in named:
        found = [Path(path) for path in files if path.endswith(f"/{file}")]
        assert found or file == "tutor.py", file
        assert not function or f"def {function}(" in found[0].read_text(encoding="utf-8"), function


def test_the_references_match_the_source():
    for file, page in runpy.run_path(str(ROOT / "docs" / "references.py"))["PAGES"].items():
        written = (ROOT / "docs" / file).read_text(encoding="utf-8")
        assert written == page(), "run `python docs/references.py`"
