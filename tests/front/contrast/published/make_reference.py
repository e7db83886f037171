"""Record what published implementations give on a small made-up corpus, in reference.json.

Run it where ppi-python and statsmodels are installed. It does not need dialact.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import ppi_py
import statsmodels.api as sm


def prediction_powered(rng, size=1500, audited=150):
    """The first rows are audited. Predictions are noisy and biased, in hundredths."""
    labels = (rng.random(size) < 0.3).astype(int)
    hundredths = np.clip(rng.normal(35 + 35 * labels, 25), 0, 100).astype(int)
    data = labels[:audited], hundredths[:audited] / 100, hundredths[audited:] / 100
    return {
        "labels": labels[:audited].tolist(),
        "hundredths": hundredths.tolist(),
        "share": ppi_py.ppi_mean_pointestimate(*data).item(),
        "interval": [limit.item() for limit in ppi_py.ppi_mean_ci(*data, alpha=0.05)],
    }


def clustered(rng, num_dialogues=25):
    sizes = rng.integers(3, 60, num_dialogues)
    totals = rng.binomial(sizes, rng.beta(2, 5, num_dialogues))
    dialogues = np.repeat(np.arange(num_dialogues), sizes)
    acts = np.concatenate([np.arange(n) < y for n, y in zip(sizes, totals, strict=True)])
    model = sm.OLS(acts.astype(float), np.ones(len(acts)))
    fit = model.fit(cov_type="cluster-crv3", cov_kwds={"groups": dialogues})
    return {
        "sizes": sizes.tolist(),
        "totals": totals.tolist(),
        "share": fit.params[0],
        "error": fit.bse[0],
    }


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    reference = {
        "versions": {name: version(name) for name in ("ppi-python", "statsmodels")},
        "prediction_powered": prediction_powered(rng),
        "clustered": clustered(rng),
    }
    Path(__file__).with_name("reference.json").write_text(json.dumps(reference) + "\n")
