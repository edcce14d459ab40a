"""How long the page takes to build, open and search: python -m benchmarks.page [RUN]

The episodes of RUN, by default 200 random races, are repeated under new task ids.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from proofground import Run, evaluate, load_environment
from proofground.report.page import write_page

EPISODES = 20_000
REPEATS = 5
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def repeated(run: Run, folder: Path) -> Run:
    settings = run.settings | {"episodes": EPISODES, "rollouts": 1}
    (folder / "run.json").write_text(json.dumps(settings))
    with (folder / "episodes.jsonl").open("w") as file:
        for index, episode in enumerate(islice(cycle(run.episodes()), EPISODES)):
            print(json.dumps(episode | {"index": index, "task_id": f"task/{index}"}), file=file)
    return Run(folder)


def time_in_browser(path: Path) -> None:
    opening, searching = [], []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(REPEATS):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(PAINTED)
            opening.append(time.perf_counter() - start)
            held = page.get_by_role("status").inner_text()
            start = time.perf_counter()
            page.get_by_label("Search").fill("in no transcript")
            page.evaluate(PAINTED)
            searching.append(time.perf_counter() - start)
            page.close()
    print(held)
    for name, times in (("open", opening), ("search", searching)):
        print(f"{name} {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")


def main(folder: Path) -> None:
    if sys.argv[1:]:
        source = Run(sys.argv[1])
    else:
        env = load_environment("wiki-race", data="builtin")
        source = evaluate(env, "baseline:random", num_examples=200, out=folder / "source")
    run, path = repeated(source, folder), folder / "page.html"
    start = time.perf_counter()
    write_page([run], path)
    print(f"build {time.perf_counter() - start:.2f} s, {path.stat().st_size / 1e6:.0f} MB")
    time_in_browser(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
