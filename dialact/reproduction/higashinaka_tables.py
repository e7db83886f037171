"""Tables 1 to 4 of Higashinaka et al., and tests of its claims, from a table of trials."""

from collections.abc import Iterator

import pandas as pd

from dialact.evaluation.experiments.higashinaka import (
    FEATURE_SETS,
    METHODS,
    SIGNIFICANCE,
    beats,
    t_test,
)
from dialact.evaluation.metrics import SCORE_NAMES
from dialact.reproduction.document import Bold, Cell, Section

CELL = ["corpus", "features", "method"]
MARKS = {"kmeans": "*", "crp": "+", "ihmm": "†"}
MEASURES = ("purity", "pairwise_precision", "pairwise_recall", "pairwise_f", "ami")
CLAIM_MEASURES = ("purity", "pairwise_f", "ami")
MIN_ACT_SIZE, MIN_CELL = 20, 2
"""The paper's Table 3 omits smaller acts and counts."""
MAX_CELLS = 20
"""The most clusters listed for one act, since the iHMM can make thousands."""


def mean_scores(trials: pd.DataFrame) -> pd.DataFrame:
    """Return Tables 1 and 2, one row a measure, with the methods that it significantly beats."""
    groups = dict(iter(trials.groupby(CELL, sort=False)))
    rows = []
    for (corpus, features, method), group in groups.items():
        for measure in (*SCORE_NAMES, "num_clusters"):
            values = group[measure]
            beaten = [
                other
                for other in METHODS
                if measure != "num_clusters"
                and beats(values.to_numpy(), groups[corpus, features, other][measure].to_numpy())
            ]
            summary = (values.mean(), values.std(), len(values), " ".join(beaten))
            rows.append((corpus, features, method, measure, *summary))
    return pd.DataFrame(rows, columns=[*CELL, "measure", "mean", "sd", "trials", "beats"])


def score_sections(scores: pd.DataFrame) -> Iterator[Section]:
    """Lay out each corpus in the form of Tables 1 and 2."""
    for corpus, table in scores.groupby("corpus", sort=False):
        cells = table.set_index(["method", "features", "measure"]).to_dict("index")
        columns = [(m, f) for m in METHODS for f in FEATURE_SETS if (m, f, "purity") in cells]
        rows: list[list[Cell]] = [["", *(column_name(*column) for column in columns)]]
        for measure in MEASURES:
            found = [cells[*column, measure] for column in columns]
            marks = ["".join(MARKS[other] for other in cell["beats"].split()) for cell in found]
            texts = [f"{cell['mean']:.3f}{mark}" for cell, mark in zip(found, marks, strict=True)]
            rows.append([SCORE_NAMES[measure], *texts])
        rows.append(["Clusters", *(f"{cells[*c, 'num_clusters']['mean']:.2f}" for c in columns)])
        caption = (
            f"Means of {table['trials'].iloc[0]} trials. *, + and † mark a score above that of "
            f"K-means, the CRP and the iHMM, by an unpaired t-test at p < {SIGNIFICANCE}."
        )
        yield Section(f"Tables 1 and 2: {corpus}", caption, rows, headline=True)


def claims(trials: pd.DataFrame) -> pd.DataFrame:
    """Test the paper's claims within each corpus: between methods on BOW, and between features."""
    pairs = [(("crp", "bow"), ("kmeans", "bow")), (("ihmm", "bow"), ("crp", "bow"))]
    pairs += [
        ((method, "bow"), (method, other)) for method in METHODS for other in ("cw-pos", "pos")
    ]
    rows = []
    for corpus, table in trials.groupby("corpus", sort=False):
        groups = dict(iter(table.groupby(["method", "features"])))
        for first, second in (pair for pair in pairs if set(pair) <= set(groups)):
            claim = f"{column_name(*first)} over {column_name(*second)}"
            for measure in CLAIM_MEASURES:
                a, b = (groups[side][measure].to_numpy() for side in (first, second))
                verdict = "holds" if beats(a, b) else "reversed" if beats(b, a) else "undecided"
                rows.append((corpus, claim, measure, a.mean() - b.mean(), t_test(a, b), verdict))
    return pd.DataFrame(rows, columns=["corpus", "claim", "measure", "difference", "p", "verdict"])


def claim_section(tested: pd.DataFrame) -> Section:
    """Lay out the verdict on each claim, by each measure."""
    rows: list[list[Cell]] = [["Corpus", "Claim", *(SCORE_NAMES[name] for name in CLAIM_MEASURES)]]
    for (corpus, claim), tests in tested.groupby(["corpus", "claim"], sort=False):
        verdicts = (f"{test.verdict} ({test.difference:+.3f})" for test in tests.itertuples())
        rows.append([corpus, claim, *verdicts])
    caption = (
        f"Differences of means, tested at p < {SIGNIFICANCE}. Purity rises with the number of "
        "clusters, so read it beside F and AMI."
    )
    return Section("The paper's claims", caption, rows)


def act_sections(cells: pd.DataFrame) -> Iterator[Section]:
    """Lay out each corpus in the form of Table 3: the clusters that each act went to."""
    for (corpus, features), table in cells.groupby(["corpus", "features"], sort=False):
        rows: list[list[Cell]] = [["Reference act", "Clusters"]]
        sizes = table.groupby("act")["count"].sum().sort_values(ascending=False, kind="stable")
        for act in sizes.index[sizes >= MIN_ACT_SIZE]:
            counts = table[table["act"] == act].set_index("cluster")["count"].sort_index()
            counts = counts[counts >= MIN_CELL]
            pieces = [
                (Bold if count == counts.max() else str)(f"{cluster}:{count}")
                for cluster, count in counts.nlargest(MAX_CELLS).sort_index().items()
            ]
            if len(counts) > MAX_CELLS:
                pieces.append(f"and {len(counts) - MAX_CELLS:,} more")
            rows.append([act, pieces])
        caption = (
            f"The first iHMM trial on {FEATURE_SETS[features]}, as cluster:count. Acts with under "
            f"{MIN_ACT_SIZE} utterances and counts under {MIN_CELL} are omitted."
        )
        yield Section(f"Table 3: {corpus}", caption, rows)


def cluster_counts(trials: pd.DataFrame) -> pd.DataFrame:
    """Return Table 4, which needs no labels: the number of clusters of the CRP and the iHMM."""
    counts = trials[trials["method"] != "kmeans"].groupby(CELL, sort=False)["num_clusters"]
    return counts.agg(mean="mean", sd="std", trials="size").reset_index()


def count_section(counts: pd.DataFrame) -> Section:
    """Lay out Table 4, with a row for each corpus."""
    means = counts.set_index(CELL)["mean"].to_dict()
    columns = [(m, f) for m in METHODS for f in FEATURE_SETS if (f, m) in {k[1:] for k in means}]
    rows: list[list[Cell]] = [["Corpus", *(column_name(*column) for column in columns)]]
    for corpus in counts["corpus"].unique():
        found = (means.get((corpus, features, method)) for method, features in columns)
        rows.append([corpus, *("" if mean is None else f"{mean:.2f}" for mean in found)])
    caption = f"The mean number of clusters over {counts['trials'].iloc[0]} trials."
    return Section("Table 4: clusters found without labels", caption, rows, headline=True)


def column_name(method: str, features: str) -> str:
    """Name a method on a feature set, as the paper does."""
    return f"{METHODS[method]} {FEATURE_SETS[features]}"
