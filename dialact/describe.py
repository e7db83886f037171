"""What each act is like: its size, words, examples, speakers and neighbours."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features.tokens import number
from dialact.keywords import distinctive_words, membership, presence, top_of_rows, words_of
from dialact.models.data import Dialogues
from dialact.terminal import plain

NUM_TYPICAL, NUM_BORDERLINE, NUM_SHARES = 5, 3, 5

NUM_CANDIDATES = 40
"""How many distinct utterances of an act are searched for examples that differ from each other."""

MAX_OVERLAP = 0.7
"""Two examples that share more of their words than this read as the same example."""


@dataclass(frozen=True)
class Act:
    """A description of one act.

    Attributes
    ----------
    number, name
        Its value in the fit's labels, and what it is called.
    size, share
        Its utterances, as a count and as a share of the corpus.
    confidence
        The mean confidence of those utterances.
    words
        Words that are common here and rarer elsewhere, the most telling first. They come from the
        text, whatever features were fitted. For a count matrix they are columns: ``#12``.
    typical, borderline
        The exact text of the utterances that are most like the rest, and of the least certain.
    speakers
        The share said by each of its main speakers.
    before, after
        The share that follows, and that is followed by, each of its main neighbours, by number.
    opens, closes
        The share that comes first, and last, in a dialogue.
    """

    number: int
    name: str
    size: int
    share: float
    confidence: float
    words: tuple[str, ...]
    typical: tuple[str, ...]
    borderline: tuple[str, ...]
    speakers: dict[str, float]
    before: dict[int, float]
    after: dict[int, float]
    opens: float
    closes: float

    @property
    def title(self) -> str:
        """The name, followed by a typical utterance until the act is given a name of its own."""
        hint = self.typical[0] if self.typical else " ".join(self.words[:3])
        if self.name != str(self.number) or not hint:
            return self.name
        return f"{self.name}: {plain(hint, 60)}"

    def to_dict(self) -> dict[str, Any]:
        """Return the description as plain values."""
        return asdict(self)


def describe_acts(
    corpus: Corpus,
    labels: Int[np.ndarray, " utterance"],
    confidence: Float[np.ndarray, " utterance"],
    names: Sequence[str],
    data: Dialogues | None = None,
) -> tuple[Act, ...]:
    """Describe every act.

    Parameters
    ----------
    corpus
        The utterances.
    labels, confidence
        The act of each, and how sure it is, in input order.
    names
        The name of each act.
    data
        The fitted counts, whose columns stand in for words if the corpus has no text.
    """
    labels = corpus.in_dialogue_order(labels).astype(np.int64)
    confidence = corpus.in_dialogue_order(confidence).astype(float)
    texts = corpus.in_dialogue_order(corpus.table["text"])
    tokens = words_of(corpus, data)
    contains = presence(tokens)

    num_acts = len(names)
    sizes = np.bincount(labels, minlength=num_acts)
    members = membership(labels, num_acts)
    means = sparse.diags_array(1 / np.maximum(sizes, 1)) @ members
    starts, ends = corpus.starts, np.roll(corpus.starts, -1)
    speaker_codes, speakers = number(corpus.in_dialogue_order(corpus.table["speaker"]))

    words = distinctive_words(members @ contains, sizes, tokens.words)
    examples = _examples(texts, contains, means, labels, confidence)
    said_by = _main_shares(means, speaker_codes)
    before = _main_shares(means, np.where(starts, -1, np.roll(labels, 1)))
    after = _main_shares(means, np.where(ends, -1, np.roll(labels, -1)))
    sureness, opens, closes = (means @ np.column_stack([confidence, starts, ends])).T.tolist()
    return tuple(
        Act(
            number=act,
            name=name,
            size=int(sizes[act]),
            share=float(sizes[act] / len(labels)),
            confidence=sureness[act],
            words=words[act],
            typical=examples[act][0],
            borderline=examples[act][1],
            speakers={speakers[s]: share for s, share in said_by[act].items() if speakers[s]},
            before=before[act],
            after=after[act],
            opens=opens[act],
            closes=closes[act],
        )
        for act, name in enumerate(names)
    )


def act_table(acts: Sequence[Act]) -> pd.DataFrame:
    """Return one row for each act."""
    return pd.DataFrame([act.to_dict() for act in acts]).set_index("number")


def _main_shares(
    means: sparse.csr_array, codes: Int[np.ndarray, " utterance"]
) -> list[dict[int, float]]:
    """Return each act's commonest codes, with their shares. Negative codes are left out."""
    rows = np.flatnonzero(codes >= 0)
    shape = (len(codes), max(codes.max(), 0) + 1)
    one_hot = sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape)
    return top_of_rows(means @ one_hot, NUM_SHARES)


def _examples(
    texts: np.ndarray,
    contains: sparse.csr_array,
    means: sparse.csr_array,
    labels: Int[np.ndarray, " utterance"],
    confidence: Float[np.ndarray, " utterance"],
) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Return each act's typical and borderline utterances, no two of them alike."""
    likeness = _likeness(contains, means, labels)
    # Random weights give utterances with the same set of words the same sum, and no others.
    wording = contains @ np.random.default_rng(0).random(contains.shape[1])
    spoken = np.flatnonzero([bool(text.strip()) for text in texts])

    def candidates(*keys: np.ndarray) -> dict[int, list[int]]:
        rows = spoken[np.lexsort([key[spoken] for key in reversed(keys)])]
        table = pd.DataFrame({"act": labels[rows], "wording": wording[rows]}, rows)
        best = table.drop_duplicates().groupby("act").head(NUM_CANDIDATES)
        ranked: dict[int, list[int]] = {}
        for row, act in zip(best.index.tolist(), best["act"].tolist(), strict=True):
            ranked.setdefault(act, []).append(row)
        return ranked

    def pick(rows: list[int], limit: int, seen: list[set[int]]) -> tuple[str, ...]:
        chosen: list[str] = []
        for row in rows:
            words = set(contains.indices[contains.indptr[row] : contains.indptr[row + 1]].tolist())
            if all(w != words and len(w & words) <= MAX_OVERLAP * len(w | words) for w in seen):
                seen.append(words)
                chosen.append(texts[row])
            if len(chosen) == limit:
                break
        return tuple(chosen)

    # The cosine alone favours scraps made of the act's commonest words, which nobody says.
    lengths = np.diff(contains.indptr)
    fullness = np.minimum((1 + lengths) / (1 + means @ lengths)[labels], 1)
    text_codes = number(texts)[0]
    repeats = np.bincount(text_codes)[text_codes]
    central = candidates(-likeness * confidence * fullness * repeats**0.1, -confidence)
    doubtful = candidates(confidence, likeness)
    examples = []
    for act in range(means.shape[0]):
        seen: list[set[int]] = []
        typical = pick(central.get(act, []), NUM_TYPICAL, seen)
        examples.append((typical, pick(doubtful.get(act, []), NUM_BORDERLINE, seen)))
    return examples


def _likeness(
    contains: sparse.csr_array, means: sparse.csr_array, labels: Int[np.ndarray, " utterance"]
) -> Float[np.ndarray, " utterance"]:
    """Return each utterance's mean cosine with the utterances of its act, on tf-idf weights."""
    pairs = contains.tocoo()
    if not pairs.nnz:
        return np.zeros(len(labels))
    weights = np.log((1 + len(labels)) / np.bincount(pairs.col)[pairs.col])
    weights /= np.sqrt(np.bincount(pairs.row, weights**2))[pairs.row]
    centres = means @ sparse.csr_array((weights, pairs.coords), contains.shape)
    centres.sort_indices()
    return np.bincount(pairs.row, weights * centres[labels[pairs.row], pairs.col], len(labels))
