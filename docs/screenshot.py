"""Save a picture of the demo corpus's report.

Run `python docs/screenshot.py docs/report.png`, with the dev extra and Chromium on the PATH.
"""

import argparse
import sys
from pathlib import Path

import dialact
from dialact.report import render

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium


def main() -> None:
    """Photograph the top of the report, down to its first row of acts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    report = render(dialact.fit(dialact.datasets.load("demo")))
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 1400})
        page.set_content(report)
        card = page.locator(".card").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1200, "height": card["y"] + card["height"] + 12}
        page.screenshot(path=output, clip=clip)


if __name__ == "__main__":
    main()
