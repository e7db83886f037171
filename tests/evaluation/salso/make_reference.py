"""Record what R's salso finds on the synthetic draws of ``partition_draws.py``.

Run from the repository root, with an Rscript that has salso (conda-forge: r-salso):

    PYTHONPATH=tests python tests/evaluation/salso/make_reference.py path/to/Rscript
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from partition_draws import disagreeing_chains

CASES = [
    {"seed": 0, "size": 60, "num_clusters": 3, "noise": 0.1, "stuck": 0.0},
    {"seed": 1, "size": 100, "num_clusters": 6, "noise": 0.4, "stuck": 0.2},
    {"seed": 2, "size": 300, "num_clusters": 10, "noise": 0.2, "stuck": 0.2},
    {"seed": 3, "size": 300, "num_clusters": 40, "noise": 0.3, "stuck": 0.3},
    {"seed": 4, "size": 1000, "num_clusters": 15, "noise": 0.3, "stuck": 0.3},
    {"seed": 5, "size": 2000, "num_clusters": 25, "noise": 0.2, "stuck": 0.15},
]
SCRIPT = """
draws <- as.matrix(read.table(commandArgs(TRUE)[1]))
set.seed(1)
best <- salso::salso(draws, loss = salso::VI(), nCores = 1)
losses <- c(salso::VI(draws, draws[1, ]), salso::VI(draws, best))
cat(as.character(packageVersion("salso")), sprintf("%.10f", losses))
"""

if __name__ == "__main__":
    records = []
    for case in CASES:
        _, draws = disagreeing_chains(**case)
        with tempfile.NamedTemporaryFile() as file:
            np.savetxt(file.name, draws.reshape(-1, case["size"]) + 1, "%d")
            output = subprocess.check_output([sys.argv[1], "-e", SCRIPT, file.name], text=True)
        version, first, best = output.split()
        losses = {"first_draw_loss": float(first), "best_loss": float(best)}
        records.append({"case": case, "salso": version, **losses})
    Path(__file__).with_name("reference.json").write_text(json.dumps(records, indent=1) + "\n")
