"""Save a small fit in the current format, for every later version to open.

It never replaces a fixture. Run it after raising `FORMAT_VERSION`.
"""

import tempfile
from pathlib import Path
from shutil import move

import dialact
from dialact.store.archive import FORMAT_VERSION

if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    table = dialact.datasets.load("demo").table[:400]
    table.index = table.index + 1000
    fit = dialact.fit(table, chains=2, sweeps=60).cut(5).rename({0: "largest"})
    fit = fit.teach(dict(enumerate(table["act"][:30])))
    with tempfile.TemporaryDirectory() as temporary:
        fit.save(temporary, report=False)
        for name in ("fit.npz", "assignments.csv"):
            move(Path(temporary) / name, folder / name)
