"""Figure 6 and Tables 2 and 3 of Crook et al., from tables of runs and of seated utterances."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from dialact.models.data import Dialogues
from dialact.models.dishes import CrookModel
from dialact.reproduction.document import Bold, Cell, Section

DEFAULTS = "defaults"
"""The variant that changes no setting."""

GROUP = "clusters: "
"""The prefix of the columns that count clusters by who speaks in them."""

MEASURES = {
    "num_clusters": ("Clusters", ".1f"),
    "intra": ("Mean S′", ",.1f"),
    "inter": ("S″", ",.2f"),
    "cluster_error": ("Mean E′", ".5f"),
    "act_error": ("Mean E″", ".5f"),
    "outside_largest": ("Sum of E″", ".3f"),
    "purity": ("Purity", ".3f"),
    "pairwise_f": ("Pairwise F", ".3f"),
    "ami": ("AMI", ".3f"),
}
"""The heading and number format of each column."""

MEANINGS = {
    "intra": "Distances between the utterances of a cluster. Lower is tighter.",
    "inter": "The sum of the distances between centroids. Higher is further apart.",
    "cluster_error": "A cluster's false positives and negatives, taking it for its commonest act.",
    "act_error": "An act's utterances outside its largest cluster.",
    "outside_largest": "The share of all utterances that lie outside their act's largest cluster.",
}

PUBLISHED = pd.DataFrame(
    [
        (0, 70, 99703.6, 243.74, 0.05303, 0.00979),
        (1_000_000, 44, 14975.4, 217.56, 0.01711, 0.00385),
        (1_500_000, 54, 10093.7, 336.15, 0.01751, 0.00435),
    ],
    columns=["moves", "num_clusters", "intra", "inter", "cluster_error", "act_error"],
)
"""The paper's own Figure 6, which is only ever shown beside ours."""

MIN_SHARE, MIN_SIZE = 0.75, 20
"""A cluster has specialised on an act that holds this share of at least this many utterances."""


def mean_measures(runs: pd.DataFrame) -> pd.DataFrame:
    """Return Figure 6: each measure's mean over the runs, and the range of the clusters."""
    groups = runs.drop(columns="run").groupby(["corpus", "variant", "moves"], sort=False)
    spread = groups["num_clusters"].agg(fewest_clusters="min", most_clusters="max", runs="size")
    return groups.mean().join(spread).reset_index()


def measure_section(corpus: str, runs: pd.DataFrame, data: Dialogues) -> Section:
    """Lay out one corpus in the form of Figure 6, with the clusters counted by speaker."""
    means = mean_measures(runs)
    caption = (
        f"Means of {means['runs'].iloc[0]} separate runs for each row, on {data.num_utterances:,} "
        f"utterances and {data.num_words:,} words. An act counts apart for each speaker."
    )
    rows = _measure_rows("Moves", [f"{moves:,}" for moves in means["moves"]], means)
    return Section(f"Figure 6: {corpus}", caption, rows, headline=True)


def published_section() -> Section:
    """Lay out the paper's own figures."""
    caption = (
        "One run for each row. Of the last 54 clusters, 30 held only system utterances, 22 only "
        "user utterances, and 2 both. The paper's measures are on other scales than its formulas "
        "give here, so compare how they change from row to row, and not their sizes."
    )
    rows = _measure_rows("Moves", [f"{moves:,}" for moves in PUBLISHED["moves"]], PUBLISHED)
    return Section("Figure 6 as published, on Dihana", caption, rows, headline=True)


def key_section() -> Section:
    """Say what each column of Figure 6 is."""
    rows: list[list[Cell]] = [["Column", "Meaning"]]
    rows += [[MEASURES[name][0], meaning] for name, meaning in MEANINGS.items()]
    rows.append(["Only …, Mixed", "How many clusters have one speaker, or more than one."])
    caption = "Errors are shares of all labelled utterances. Zero moves is the random start."
    return Section("The measures", caption, rows)


def sensitivity_sections(runs: pd.DataFrame, model: CrookModel) -> Iterator[Section]:
    """Lay out how the longest run changes with each setting that the paper leaves open."""
    values = asdict(model) | {"moves_per_update": model.moves_per_update or "one sweep"}
    defaults = ", ".join(f"{name} = {value}" for name, value in values.items())
    for corpus, table in runs.drop(columns=["intra", "inter"]).groupby("corpus", sort=False):
        means = mean_measures(table)
        caption = f"Each row changes one thing in a run of {table['moves'].max():,} moves."
        rows = _measure_rows("Change", list(means["variant"]), means)
        yield Section(f"Open settings: {corpus}", f"{caption} The defaults: {defaults}.", rows)


def _measure_rows(heading: str, names: Sequence[str], means: pd.DataFrame) -> list[list[Cell]]:
    columns = {heading: list(names)}
    if "moves_made" in means and (means["moves_made"] < means["moves"]).any():
        columns["Stopped after"] = [f"{moves:,.0f}" for moves in means["moves_made"]]
    for name, (title, style) in MEASURES.items():
        if name in means and means[name].notna().all():
            columns[title] = [format(value, style) for value in means[name]]
    for name in sorted((name for name in means if name.startswith(GROUP)), reverse=True):
        if means[name].any():
            title = name.removeprefix(GROUP)
            columns[title[0].upper() + title[1:]] = [f"{value:.1f}" for value in means[name]]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def act_counts(seating: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2, one row a cell: how many utterances of each act each cluster holds."""
    return (
        seating.groupby(["corpus", "speakers", "cluster", "act"]).size().reset_index(name="count")
    )


def count_sections(counts: pd.DataFrame) -> Iterator[Section]:
    """Lay out Table 2 for each speaker's clusters, and for the mixed ones."""
    for (corpus, speakers), cells in counts.groupby(["corpus", "speakers"]):
        table = cells.pivot_table("count", "cluster", "act", "sum", fill_value=0)
        largest = table.max()
        rows: list[list[Cell]] = [["Cluster", *table.columns]]
        for cluster, row in table.iterrows():
            texts = ((Bold if n == largest[act] else str)(n or "") for act, n in row.items())
            rows.append([str(cluster), *texts])
        caption = "The first of the longest runs. Each column's largest count is in bold."
        yield Section(f"Table 2: {corpus}, {speakers}", caption, rows)


def specialised(seating: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3: the clusters that have specialised on an act, and on which finer label."""
    rows = []
    for (corpus, speakers, cluster), members in seating.groupby(["corpus", "speakers", "cluster"]):
        act = members["act"].mode()[0]
        share = (members["act"] == act).mean()
        if share >= MIN_SHARE and len(members) >= MIN_SIZE:
            details = members["detail"][(members["act"] == act) & (members["detail"] != "")]
            detail = details.mode()[0] if len(details) else ""
            traits = (cluster, len(members), share, members["words"].iloc[0])
            rows.append((corpus, speakers, act, detail, *traits))
    columns = ["corpus", "speakers", "act", "detail", "cluster", "size", "share", "words"]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:5], ignore_index=True)


def specialised_sections(clusters: pd.DataFrame) -> Iterator[Section]:
    """Lay out Table 3. Distinctive words show a speciality where there are no finer labels."""
    for corpus, table in clusters.groupby("corpus"):
        headings = {"speakers": "Speakers", "act": "Level 1", "detail": "Level 2"}
        headings |= {"cluster": "Cluster", "size": "Size", "share": "Share", "words": "Words"}
        if (table["detail"] == "").all():
            del headings["detail"]
        texts = table.assign(share=table["share"].map("{:.0%}".format))[list(headings)].astype(str)
        caption = (
            f"Clusters of {MIN_SIZE} or more labelled utterances, of which at least "
            f"{MIN_SHARE:.0%} have one act."
        )
        rows: list[list[Cell]] = [list(headings.values()), *texts.to_numpy().tolist()]
        yield Section(f"Table 3: {corpus}", caption, rows)
