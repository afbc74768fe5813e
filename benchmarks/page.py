"""Time the labelling page in Chromium, from a key press to the next row on screen.

python benchmarks/page.py [--target tags|number]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright
from sklearn.datasets import make_classification, make_regression

from fewlabels import Project

TAGS = 200
# Resolves with the milliseconds from the key press to the first frame that shows another row; or
# with null if the page ignored the key or asked a question.
PRESS = """([key, altKey]) => new Promise(resolve => {
  const $ = id => document.getElementById(id), before = $("card").dataset.row;
  const start = performance.now();
  const watch = new MutationObserver(() => {
    const moved = $("card").dataset.row && $("card").dataset.row !== before;
    if (!moved && $("question").hidden) return;
    watch.disconnect();
    requestAnimationFrame(() => resolve(moved ? performance.now() - start : null));
  });
  for (const id of ["card", "question"]) watch.observe($(id), {attributes: true});
  dispatchEvent(new KeyboardEvent("keydown", {key, altKey}));
  if ($("saved").textContent !== "Saving…") resolve(null);
})"""


def made(target: str, rows: int) -> tuple[np.ndarray, Any, Any]:
    """Rows of 50 columns, their labels, and the classes or tags."""
    if target == "class":
        X, y = make_classification(rows, 50, n_informative=10, n_classes=5, random_state=0)
        return X, y, range(5)
    X, y = make_regression(rows, 50, random_state=0)
    if target == "number":
        return X, y, None
    # A row has about two tags, and the nth commonest is on a third of the rows over n.
    names = np.array([f"tag {number}" for number in range(TAGS)])
    y = X @ np.random.default_rng(0).normal(size=(50, TAGS))
    least = [np.quantile(y[:, tag], 1 - 1 / (3 * tag + 3)) for tag in range(TAGS)]
    return X, [names[line].tolist() for line in y > least], names.tolist()


def last_key(page: Page, label: Any) -> tuple[str, bool]:
    """Enter all of an answer but the key that saves it. Gives that, and whether it needs Alt."""
    if isinstance(label, list):
        for tag in label:
            page.fill("#search", tag)
            page.keyboard.press("Enter")
        return ("Enter", False) if label else ("n", True)
    if isinstance(label, float):
        page.fill("#search", f"{label:.1f}")
        return "Enter", False
    return str(label), False


def waits(link: str, y: Any, labels: int, pause: int) -> list[float]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(link)
        page.wait_for_selector("#fields div", timeout=120_000)
        found = []
        for _ in range(labels):
            page.wait_for_timeout(pause)
            row = int(page.locator("#card").get_attribute("data-row"))
            key = last_key(page, y[row])
            while (wait := page.evaluate(PRESS, key)) is None:
                page.wait_for_timeout(1000)
            found.append(wait)
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["class", "tags", "number"], default="class")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument(
        "--pause", type=int, default=200, help="milliseconds on each row; 160 or more"
    )
    given = parser.parse_args()
    X, y, classes = made(given.target, given.rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.fl")
        Project.create(path, X, target=given.target, classes=classes).close()
        command = [sys.executable, "-m", "fewlabels", "label", path, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                found = waits(server.stdout.readline().split()[-1], y, given.labels, given.pause)
            finally:
                server.terminate()
    median, slow, worst = np.percentile(found, [50, 95, 100])
    print(f"median {median:.0f} ms, 95th percentile {slow:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
