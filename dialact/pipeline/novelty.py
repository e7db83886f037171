"""Whether new text is like the corpus at all.

A model's posterior says which act suits an utterance best, even if none suits it. So the share of
an utterance's phrases that the corpus lacks is compared with that share in the corpus's own
utterances, each measured against the other dialogues. The same is done for whole dialogues, since
a short reply says little of where it comes from.
"""

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy.special import expit, log_expit, logit, logsumexp, softmax

from dialact.corpus import Corpus
from dialact.features.phrases import occurrences
from dialact.features.tokenise import tokenise
from dialact.features.tokens import Tokens

PRIOR_ODDS = 0.02
"""The odds that a dialogue or an utterance is foreign, before it is read."""

EVIDENCE = 0.5
"""Each word is in several phrases, so a phrase counts as only this much of an observation."""

LEAST_RATE = 0.15
"""Text with no more new phrases than this is familiar, even to a corpus of set forms."""

MAX_PHRASES = 40

LEAST_SPREAD = 0.25
"""Dialogues' log odds of a new phrase are taken to vary by this much, however few show it."""

_LOG_ODDS = np.linspace(-7, 5, 61)
_LEAST_DIALOGUES = 3


def foreignness(fitted: Corpus, new: Corpus) -> Float[np.ndarray, " new_utterance"]:
    """Return the probability that each utterance is unlike the corpus, in dialogue order."""
    own, other = (tokenise(each.in_dialogue_order(each.table["text"])) for each in (fitted, new))
    if not len(own.ids) or not len(other.ids):
        return np.zeros(len(new))
    own_groups, new_groups = np.cumsum(fitted.starts) - 1, np.cumsum(new.starts) - 1
    least = LEAST_SPREAD
    if fitted.num_dialogues < _LEAST_DIALOGUES:
        # Parts of one dialogue must stand in for dialogues, and are more alike than those are.
        least *= 2
        own_groups = np.arange(len(fitted)) * 2 * _LEAST_DIALOGUES // len(fitted)
    own_counts, new_counts = _counts(own, own_groups, other)
    totals = _totals(own_counts, own_groups), _totals(new_counts, new_groups)
    by_dialogue = _posterior(*totals, least)
    by_utterance = _posterior(own_counts, new_counts, least)
    return np.asarray(1 - (1 - by_dialogue[new_groups]) * (1 - by_utterance))


def _counts(
    own: Tokens, groups: Int[np.ndarray, " utterance"], other: Tokens
) -> tuple[Float[np.ndarray, "2 utterance"], Float[np.ndarray, "2 new_utterance"]]:
    """Count each utterance's phrases that no other dialogue of the corpus has, and the rest."""
    words = pd.Index(own.words, dtype=object)
    (own_rows, own_keys), (new_rows, new_keys) = occurrences(own, words), occurrences(other, words)
    phrases, keys = pd.factorize(own_keys)
    a_group = np.empty(len(keys), groups.dtype)
    a_group[phrases] = groups[own_rows]
    is_shared = np.bincount(phrases, groups[own_rows] != a_group[phrases]) > 0

    def tally(rows: np.ndarray, is_known: np.ndarray, size: int) -> np.ndarray:
        return np.stack([np.bincount(rows, each, size) for each in (~is_known, is_known)])

    is_known = pd.Index(keys).get_indexer(new_keys) >= 0
    return tally(own_rows, is_shared[phrases], len(own)), tally(new_rows, is_known, len(other))


def _totals(
    counts: Float[np.ndarray, "2 utterance"], groups: Int[np.ndarray, " utterance"]
) -> Float[np.ndarray, "2 group"]:
    """Add up each dialogue, so that neither one long utterance nor one odd one speaks for it."""
    counts = counts * np.minimum(1, MAX_PHRASES / np.maximum(counts.sum(axis=0), 1))
    counts[:, pd.Series(counts[0]).groupby(groups).idxmax()] = 0
    return np.stack([np.bincount(groups, each) for each in counts])


def _posterior(
    own: Float[np.ndarray, "2 unit"], new: Float[np.ndarray, "2 new_unit"], least_spread: float
) -> Float[np.ndarray, " new_unit"]:
    """Weigh "its rate of new phrases is like the corpus's" against "it is any higher rate"."""
    unknown, known = own[:, own.sum(axis=0) > 0] * EVIDENCE
    rate = (unknown.sum() + 0.5) / (unknown.sum() + known.sum() + 1)
    sizes = unknown + known
    # The variance of the units' rates, less what their sizes alone would give.
    excess = np.sum((unknown - rate * sizes) ** 2 / sizes - EVIDENCE * rate * (1 - rate))
    rate = max(rate, LEAST_RATE)
    spread = np.sqrt(max(excess, 0) / (sizes.sum() + 1)) / (rate * (1 - rate))
    spread = np.clip(spread, least_spread, 1.5)
    familiar = np.log(softmax(-(((_LOG_ODDS - logit(rate)) / spread) ** 2) / 2) + 1e-300)
    density = expit(_LOG_ODDS) * expit(-_LOG_ODDS) * (min(logit(rate), _LOG_ODDS[-1]) <= _LOG_ODDS)
    pairs, rows = np.unique(new.T, axis=0, return_inverse=True)
    likelihoods = EVIDENCE * pairs @ np.stack([log_expit(_LOG_ODDS), log_expit(-_LOG_ODDS)])
    foreign = logsumexp(likelihoods + np.log(density / density.sum() + 1e-300), axis=1)
    log_odds = np.log(PRIOR_ODDS) + foreign - logsumexp(likelihoods + familiar, axis=1)
    # The prior odds alone would take a little from the confidence of every short utterance.
    return np.asarray(np.where(log_odds > np.log(PRIOR_ODDS) + 1, expit(log_odds), 0)[rows.ravel()])
