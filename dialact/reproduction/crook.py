"""The experiment of Crook et al., from corpora to its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.describe import describe_acts
from dialact.evaluation.experiments.crook import (
    MIXED,
    OPEN_SETTINGS,
    Conversations,
    CrookRun,
    run_crook,
)
from dialact.features import Features, learn_encoder
from dialact.models.dishes import CrookModel
from dialact.plots.canvas import Plot
from dialact.readers.columns import find_column
from dialact.reproduction import crook_tables as tables
from dialact.reproduction.document import Reproduction
from dialact.reproduction.higashinaka import dialogue_reference
from dialact.reproduction.journal import Journal, Record, fingerprint
from dialact.reproduction.plots import plot_trials
from dialact.reproduction.settings import CrookSettings

MAX_ROLES = 4
"""With more speakers than this they are people rather than roles, and are not listed one by one."""

FIGURE_6 = ("num_clusters", "intra", "inter", "cluster_error", "act_error")
SENSITIVITY = ("num_clusters", "cluster_error", "act_error", "ami")


class CrookStudy:
    """Each corpus with the paper's preprocessing, ready for its runs."""

    def __init__(self, corpora: Mapping[str, Corpus], settings: CrookSettings) -> None:
        self.corpora, self.settings = corpora, settings
        self.notes: list[str] = []
        self.encoded: dict[str, Conversations] = {}
        self.variants: dict[tuple[str, str], tuple[str, CrookModel]] = {}
        self.details: dict[str, str | None] = {}
        if settings.entities is None:
            self.notes.append("No --entities were given, so none are replaced by their class.")

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the results."""
        keys = [(*variant, key) for variant, (key, _) in self.variants.items()]
        return asdict(self.settings) | {"corpora": keys}

    def prepare(self, name: str) -> None:
        """Encode a corpus as the paper does, and for each change of the sensitivity table."""
        corpus, settings = self.corpora[name], self.settings
        column = settings.detail_column
        self.details[name] = column and find_column(list(corpus.table), "detail", column, "It")
        paper = Features("bow", min_count=1, mark_speakers=True, entities=settings.entities)
        key, notes = self._encode(corpus, paper)
        self.notes += [f"{name}: {note}" for note in (*corpus.notes, *notes)]
        self.variants[name, tables.DEFAULTS] = key, settings.model
        if not settings.sensitivity:
            return
        for setting, values in OPEN_SETTINGS.items():
            for value in values:
                model = replace(settings.model, **{setting: value})
                self.variants[name, f"{setting} = {value}"] = key, model
        others = {"words not marked by speaker": replace(paper, mark_speakers=False)}
        if settings.entities is not None:
            others["entities not replaced"] = replace(paper, entities=None)
        for variant, features in others.items():
            self.variants[name, variant] = self._encode(corpus, features)[0], settings.model

    def _encode(self, corpus: Corpus, features: Features) -> tuple[str, tuple[str, ...]]:
        encoder, data = learn_encoder(corpus, features)
        speakers = corpus.in_dialogue_order(pd.factorize(corpus.table["speaker"], sort=True)[0])
        encoded = Conversations(data, speakers, dialogue_reference(corpus))
        key = fingerprint(*encoded)
        self.encoded[key] = encoded
        return key, encoder.notes

    def _plan(self) -> Iterator[tuple[str, str, CrookRun]]:
        settings = self.settings
        for (corpus, variant), (key, model) in self.variants.items():
            full = variant == tables.DEFAULTS
            for moves in sorted(set(settings.moves)) if full else [max(settings.moves)]:
                for number in range(settings.runs):
                    yield corpus, variant, CrookRun(key, model, moves, number, settings.seed, full)

    def run(self, journal: Journal) -> Reproduction:
        """Make the runs that the journal lacks, and tabulate them all."""
        plan = list(self._plan())
        records = journal.run(run_crook, self.encoded, [run for _, _, run in plan])
        rows, seatings = [], {}
        for (corpus, variant, run), record in zip(plan, records, strict=True):
            groups = self._speaker_groups(corpus, record)
            row = {"corpus": corpus, "variant": variant, "moves": run.num_moves, "run": run.number}
            row |= {name: value for name, value in record.items() if not isinstance(value, list)}
            rows.append(row | groups.value_counts().sort_index().add_prefix(tables.GROUP).to_dict())
            if "labels" in record and run.num_moves == max(self.settings.moves):
                seatings[corpus] = self._seating(corpus, np.array(record["labels"]), groups)
        return self._tabulate(pd.DataFrame(rows), seatings)

    def _speaker_groups(self, corpus: str, record: Record) -> pd.Series:
        """Say of each cluster whose utterances it holds."""
        names = sorted(self.corpora[corpus].table["speaker"].unique())
        roles = len(names) <= MAX_ROLES
        groups = [f"only {name}" if roles and name else "one speaker" for name in names]
        return pd.Series(
            ["mixed" if who == MIXED else groups[who] for who in record["cluster_speakers"]]
        )

    def _seating(self, name: str, labels: np.ndarray, groups: pd.Series) -> pd.DataFrame:
        """Return a row for each utterance: its labels, its cluster, and that cluster's traits."""
        corpus, detail = self.corpora[name], self.details[name]
        labels = corpus.in_input_order(labels)
        described = describe_acts(corpus, labels, np.ones(len(labels)), [""] * len(groups))
        words = np.array([" ".join(cluster.words[:5]) for cluster in described], object)
        return pd.DataFrame(
            {
                "corpus": name,
                "speakers": groups.to_numpy()[labels],
                "cluster": labels,
                "act": corpus.table[corpus.label_column] if corpus.label_column else "",
                "detail": corpus.table[detail].fillna("").astype(str) if detail else "",
                "words": words[labels],
            }
        )

    def _tabulate(self, runs: pd.DataFrame, seatings: Mapping[str, pd.DataFrame]) -> Reproduction:
        groups = [name for name in runs if name.startswith(tables.GROUP)]
        runs[groups] = runs[groups].fillna(0).astype(int)
        main = runs[runs["variant"] == tables.DEFAULTS]
        frames = {"runs": runs, "figure_6": tables.mean_measures(main)}
        figures = {"measures": _plot(main, main["moves"].map("{:,} moves".format), FIGURE_6)}
        sections = []
        for name, table in main.groupby("corpus", sort=False):
            data = self.encoded[self.variants[name, tables.DEFAULTS][0]].data
            sections.append(tables.measure_section(name, table, data))
        sections += [tables.published_section(), tables.key_section()]
        if self.settings.sensitivity:
            longest = runs[runs["moves"] == runs["moves"].max()]
            frames["sensitivity"] = tables.mean_measures(longest)
            figures["sensitivity"] = _plot(longest, longest["variant"], SENSITIVITY)
            sections += tables.sensitivity_sections(longest, self.settings.model)
        labelled = pd.concat(seatings.values(), ignore_index=True).query("act != ''")
        if len(labelled):
            frames["table_2"] = tables.act_counts(labelled)
            frames["table_3"] = tables.specialised(labelled)
            sections += tables.count_sections(frames["table_2"])
            sections += tables.specialised_sections(frames["table_3"])
        return Reproduction(
            "Crook et al. (2009), reproduced", sections, frames, figures, self.notes
        )


def _plot(runs: pd.DataFrame, lines: pd.Series, measures: tuple[str, ...]) -> Plot:
    runs = runs.assign(line=lines, colour=(runs["variant"] != tables.DEFAULTS).astype(int))
    return plot_trials(runs, {name: tables.MEASURES[name][0] for name in measures})
