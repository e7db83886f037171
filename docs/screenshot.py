"""Save a picture of the demo corpus's report.

Run `python docs/screenshot.py docs/report.png`, with the dev extra and with Chromium and its
driver on the PATH.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import dialact
from dialact.report import render

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import launch


def main() -> None:
    """Photograph the top of the report, down to its first row of acts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    report = render(dialact.fit(dialact.datasets.load("demo")))
    with launch("chromium") as tab, tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        page.write_text(report, "utf-8")
        tab.open(page)
        tab.value("document.documentElement.style.overflow = 'hidden'")
        card = tab.one(".card").rect
        tab.resize(1280, round(card["y"] + card["height"]) + 12)
        output.write_bytes(tab.driver.get_screenshot_as_png())


if __name__ == "__main__":
    main()
