import numpy as np
import pandas as pd
import pytest
from made_up_fits import settled_fit

WORDS = {"ask": "what about number", "tell": "it is number", "agree": "yes fine number"}


@pytest.fixture(scope="package")
def calls():
    """Blue agents ask more than red ones. The fit has the true acts, and rows are interleaved."""
    rng, rows = np.random.default_rng(0), []
    for dialogue in range(60):
        team = ["blue", "red"][dialogue % 2]
        for turn in range(30):
            asks = 0.1 if turn % 2 else {"blue": 0.6, "red": 0.2}[team]
            act = rng.choice(list(WORDS), p=[asks, 0.7 - asks, 0.3])
            speaker, date = ["Agnes", "Carlos"][turn % 2], f"2024-{dialogue // 8 + 1:02}-15"
            text = f"{WORDS[act]} {rng.integers(5)} {rng.integers(5, 9)}"
            rows.append((f"call-{dialogue}", turn, speaker, text, act, team, date))
    columns = ["dialogue", "place", "speaker", "text", "truth", "team", "day"]
    table = pd.DataFrame(rows, columns=columns)
    labels = pd.factorize(table["truth"])[0]
    fit = settled_fit(table.sort_values("place", kind="stable", ignore_index=True), labels)
    return fit.rename(dict(zip(fit.labels.tolist(), fit.corpus.table["truth"], strict=True)))
