"""Time the labelling page in Chromium, from a key press to the next row on screen.

python benchmarks/page.py
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from sklearn.datasets import make_classification

from fewlabels import Project

# Resolves with the milliseconds from the key press to the first frame that shows another row.
PRESS = """key => new Promise(resolve => {
  const card = document.getElementById("card"), before = card.dataset.row;
  const start = performance.now();
  const watch = new MutationObserver(() => {
    if (!card.dataset.row || card.dataset.row === before) return;
    watch.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - start));
  });
  watch.observe(card, {attributes: true});
  dispatchEvent(new KeyboardEvent("keydown", {key}));
})"""


def waits(link: str, y: np.ndarray, labels: int, pause: int) -> list[float]:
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
            found.append(page.evaluate(PRESS, str(y[row])))
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument(
        "--pause", type=int, default=200, help="milliseconds on each row; 160 or more"
    )
    given = parser.parse_args()
    X, y = make_classification(given.rows, 50, n_informative=10, n_classes=5, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.fl")
        Project.create(path, X, classes=range(5)).close()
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
