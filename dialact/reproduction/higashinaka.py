"""The experiment of Higashinaka et al., from corpora to its tables."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.corpus import Corpus
from dialact.evaluation.experiments.higashinaka import (
    FEATURE_SETS,
    METHODS,
    Sample,
    Trial,
    run_trial,
    take_sample,
)
from dialact.evaluation.metrics import MISSING, SCORE_NAMES, scores
from dialact.features import Features, learn_encoders
from dialact.features.words import is_japanese
from dialact.models.errors import InputError
from dialact.reproduction import higashinaka_tables as tables
from dialact.reproduction.document import Cell, Reproduction, Section
from dialact.reproduction.journal import Journal, Record, fingerprint
from dialact.reproduction.plots import plot_trials
from dialact.reproduction.settings import HigashinakaSettings


def dialogue_reference(corpus: Corpus) -> Int[np.ndarray, " utterance"]:
    """Return the reference acts in dialogue order, all `MISSING` if there are none."""
    if corpus.reference is None:
        return np.full(len(corpus), MISSING)
    return corpus.in_dialogue_order(corpus.reference)


class HigashinakaStudy:
    """A sample of each corpus in each feature set, ready for its trials."""

    def __init__(self, corpora: Mapping[str, Corpus], settings: HigashinakaSettings) -> None:
        self.corpora, self.settings = corpora, settings
        self.notes: list[str] = []
        self.samples: dict[tuple[str, str], Sample] = {}
        self.keys: dict[tuple[str, str], str] = {}
        if isinstance(settings.tagger, Mapping) and (odd := set(settings.tagger) - set(corpora)):
            raise InputError(
                f"A tagger is given for {min(odd)!r}, but the corpora are {', '.join(corpora)}."
            )

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the results."""
        return asdict(self.settings) | {"corpora": list(self.keys.items())}

    def prepare(self, name: str) -> None:
        """Sample a corpus, and encode it in each feature set."""
        corpus = self.corpora[name]
        settings, notes = self.settings, list(corpus.notes)
        tagger = (
            settings.tagger.get(name) if isinstance(settings.tagger, Mapping) else settings.tagger
        )
        if tagger is None and is_japanese(corpus.table["text"]):
            tagger = "japanese"
        if tagger is None:
            notes.append("With no --tagger there is only BOW, on surface forms.")
        if corpus.num_dialogues < settings.dialogues:
            notes.append(f"There are only {corpus.num_dialogues} dialogues, so all are used.")
        wanted = settings.features or (FEATURE_SETS if tagger else ["bow"])
        features = [Features(n, settings.min_count, tagger) for n in FEATURE_SETS if n in wanted]
        for encoder, data in learn_encoders(corpus, features):
            chosen = data.choose(settings.dialogues, settings.seed)
            sample = take_sample(Sample(data, dialogue_reference(corpus)), chosen)
            self.samples[name, encoder.features.name] = sample
            self.keys[name, encoder.features.name] = fingerprint(*sample)
            notes += encoder.notes
        if not sample.num_acts:
            notes.append("The sample has no labels, so only its clusters are counted.")
        self.notes += [f"{name}: {note}" for note in dict.fromkeys(notes)]

    def run(self, journal: Journal) -> Reproduction:
        """Run the trials that the journal lacks, and tabulate them all."""
        settings = self.settings
        plan = [
            (corpus, features, method, number)
            for number in range(settings.trials)
            for (corpus, features), sample in self.samples.items()
            for method in METHODS
            if sample.num_acts or method != "kmeans"
        ]
        jobs = [
            Trial(self.keys[corpus, features], method, number, settings.sweeps, settings.seed)
            for corpus, features, method, number in plan
        ]
        shared = {self.keys[cell]: sample for cell, sample in self.samples.items()}
        records = journal.run(run_trial, shared, jobs)
        index = pd.DataFrame(plan, columns=["corpus", "features", "method", "trial"])
        trials = index.join(pd.DataFrame(records).drop(columns="labels"))
        return self._tabulate(trials, self._acts_by_cluster(dict(zip(plan, records, strict=True))))

    def _acts_by_cluster(self, records: Mapping[tuple[str, str, str, int], Record]) -> pd.DataFrame:
        """Count acts against the clusters of each corpus's first iHMM trial, on BOW if it ran."""
        rows = []
        for name, corpus in self.corpora.items():
            features = [features for other, features in self.samples if other == name][-1]
            labels = records[name, features, "ihmm", 0]["labels"]
            rows += [
                (name, features, corpus.reference_names[act], cluster)
                for act, cluster in zip(self.samples[name, features].reference, labels, strict=True)
                if act != MISSING
            ]
        utterances = pd.DataFrame(rows, columns=["corpus", "features", "act", "cluster"])
        return utterances.groupby(list(utterances), sort=False).size().reset_index(name="count")

    def _tabulate(self, trials: pd.DataFrame, cells: pd.DataFrame) -> Reproduction:
        counts = tables.cluster_counts(trials)
        frames = {"trials": trials, "table_4": counts}
        sections = [self._describe_samples()]
        if "purity" in trials:
            labelled = trials.dropna(subset="purity")
            means, claims = tables.mean_scores(labelled), tables.claims(labelled)
            frames |= {"scores": means, "claims": claims, "table_3": cells}
            sections += [*tables.score_sections(means), tables.claim_section(claims)]
            sections += tables.act_sections(cells)
        sections.append(tables.count_section(counts))
        lines = trials.assign(
            line=list(map(tables.column_name, trials["method"], trials["features"])),
            colour=trials["method"].map(list(METHODS).index),
        ).sort_values("colour", kind="stable")
        measures = {name: SCORE_NAMES[name] for name in tables.CLAIM_MEASURES}
        figures = {"scores": plot_trials(lines, {"num_clusters": "Clusters"} | measures)}
        title = "Higashinaka et al. (2011), reproduced"
        return Reproduction(title, sections, frames, figures, self.notes)

    def _describe_samples(self) -> Section:
        settings = self.settings
        header = ("Dialogues", "Utterances", "Labelled", "Acts", "Features", "One cluster")
        rows: list[list[Cell]] = [["Corpus", "Feature set", *header]]
        for (corpus, features), sample in self.samples.items():
            data, labelled = sample.data, np.count_nonzero(sample.reference != MISSING)
            sizes = data.num_dialogues, data.num_utterances, labelled, sample.num_acts
            texts = (f"{size:,}" for size in (*sizes, data.num_words))
            rows.append([corpus, FEATURE_SETS[features], *texts, _one_cluster(sample)])
        return Section(
            "Samples",
            f"{settings.trials} trials of {settings.sweeps} sweeps, seed {settings.seed}. "
            f"A feature is kept if it occurs {settings.min_count} times or more in the whole "
            "corpus. The last column is the purity and pairwise F of putting every utterance in "
            "one cluster, which a method must beat to have found anything.",
            rows,
        )


def _one_cluster(sample: Sample) -> str:
    if not sample.num_acts:
        return ""
    floor = scores(np.zeros_like(sample.reference), sample.reference)
    return f"{floor['purity']:.3f} / {floor['pairwise_f']:.3f}"
