"""The sheets of a fit's workbook."""

import numpy as np
import pandas as pd

from dialact.pipeline.view import FitView
from dialact.report.overview import reliance
from dialact.tables import with_index_columns


def sheets_of(fit: FitView) -> dict[str, pd.DataFrame]:
    """Tabulate the utterances, the acts, what follows what, and how far to trust them."""
    utterances = with_index_columns(fit.assignments)
    # Each act as the column `cluster` has it, so that a lookup finds it.
    clusters = utterances["cluster"].groupby(fit.labels).first()
    return {
        "utterances": utterances,
        "acts": _acts(fit, clusters),
        "transitions": _transitions(fit, clusters),
        "notes": pd.DataFrame({"note": [*reliance(fit), *fit.notes]}),
    }


def _acts(fit: FitView, clusters: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cluster": clusters.get(act.number, act.name),
            "suggestion": act.suggestion,
            "utterances": act.size,
            "share": round(act.share, 4),
            "confidence": round(act.confidence, 4),
            "words": ", ".join(act.words),
            **{f"example {rank}": text for rank, text in enumerate(act.typical, 1)},
        }
        for act in fit.acts
    )


def _transitions(fit: FitView, clusters: pd.Series) -> pd.DataFrame:
    labels, within = fit.corpus.in_dialogue_order(fit.labels), ~fit.corpus.starts[1:]
    pairs = pd.DataFrame({"from": labels[:-1][within], "to": labels[1:][within]})
    table = pairs.groupby(["from", "to"]).size().reset_index(name="count")
    table["share"] = np.round(table["count"] / table.groupby("from")["count"].transform("sum"), 4)
    table = table.sort_values(["from", "count"], ascending=[True, False], kind="stable")
    return table.assign(**{end: table[end].map(clusters) for end in ("from", "to")})
