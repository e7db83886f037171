"""The experiment of Crook et al. (2009), section 4, on encoded corpora."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from dialact.evaluation.experiments import crook_measures as measures
from dialact.evaluation.metrics import MISSING, contingency, scores
from dialact.inference.crook.sampler import CrookSampler
from dialact.models.counts import relabel_by_size
from dialact.models.data import Dialogues
from dialact.models.dishes import CrookModel

MIXED = -1
"""The speaker of a cluster that holds utterances of more than one."""

OPEN_SETTINGS: dict[str, tuple[Any, ...]] = {
    "concentration": (1.0, 30.0),
    "smoothing": (0.1, 10.0),
    "learning_rate": (0.05, 0.95),
    "moves_per_update": (1_000, 100_000),
    "num_returns": (100,),
    "renormalise": (False,),
}
"""What the paper leaves open, and the values to try on either side of the defaults."""


class Conversations(NamedTuple):
    """Encoded dialogues, with each utterance's speaker and its reference act or `MISSING`."""

    data: Dialogues
    speakers: Int[np.ndarray, " utterance"]
    reference: Int[np.ndarray, " utterance"]

    @property
    def acts_by_speaker(self) -> Int[np.ndarray, " utterance"]:
        """The paper's labels, in which one act counts apart for each speaker."""
        known = self.reference != MISSING
        acts = np.full(len(known), MISSING)
        pairs = np.stack([self.speakers[known], self.reference[known]])
        acts[known] = np.unique(pairs, axis=1, return_inverse=True)[1].ravel()
        return acts


class CrookRun(NamedTuple):
    """One run from a fresh start. `corpus` is the key of its data, and runs count from 0.

    Only a `full` run measures S′, which costs the square of a cluster's size.
    """

    corpus: str
    model: CrookModel
    num_moves: int
    number: int
    seed: int
    full: bool


def cluster_speakers(
    labels: Int[np.ndarray, " utterance"], speakers: Int[np.ndarray, " utterance"]
) -> Int[np.ndarray, " cluster"]:
    """Return each cluster's only speaker, or `MIXED`."""
    table = contingency(labels, speakers)
    return np.where(np.diff(table.indptr) == 1, table.indices[table.indptr[:-1]], MIXED)


def run_crook(corpora: Mapping[str, Conversations], run: CrookRun) -> dict[str, Any]:
    """Sample once, and measure the last partition. Full run 0 also returns the partition."""
    corpus = corpora[run.corpus]
    sampler = CrookSampler(run.model, corpus.data)
    # The rows of the paper's Figure 6 are separate runs, not stages of one.
    rng = np.random.default_rng([run.seed, run.number, run.num_moves])
    state = sampler.advance(rng, sampler.init(rng, run.number), run.num_moves)
    labels = relabel_by_size(sampler.labels(state))
    result: dict[str, Any] = {
        "moves_made": state.num_moves,
        "num_clusters": int(labels.max()) + 1,
        "cluster_speakers": cluster_speakers(labels, corpus.speakers).tolist(),
    }
    acts = corpus.acts_by_speaker
    if acts.max() != MISSING:
        table = contingency(labels, acts).toarray()
        result["cluster_error"] = float(measures.cluster_errors(table).mean())
        result["act_error"] = float(measures.act_errors(table).mean())
        result["outside_largest"] = float(measures.act_errors(table).sum())
        result |= scores(labels, acts)
    if run.full:
        result["intra"] = float(measures.intra_cluster_similarity(corpus.data, labels).mean())
        result["inter"] = measures.inter_cluster_similarity(corpus.data, labels)
    return result | {"labels": labels.tolist()} if run.full and run.number == 0 else result
