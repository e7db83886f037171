"""What each act is like: its size, words, examples, speakers and neighbours."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.examples import borderline_examples, tf_idf, typical_examples
from dialact.keywords import Sample, distinctive_words, top_of_rows
from dialact.models.data import Dialogues
from dialact.suggested_names import forms_of, key_phrases, roles_of, suggested_name

NUM_TYPICAL, NUM_BORDERLINE, NUM_SHARES = 5, 3, 5


@dataclass(frozen=True)
class Act:
    """A description of one act.

    Attributes
    ----------
    number, name
        Its value in the fit's labels, and what it is called.
    suggestion
        A short name made from its `role`, its `form` and its words, for a person to improve on.
    role, form
        The speaker who says nearly all of it, if there is one, and a word such as ``question``.
    size, share
        Its utterances, as a count and as a share of the corpus.
    confidence
        The mean confidence of those utterances.
    words
        Words that are common here and rarer elsewhere, the most telling first. They come from the
        text, whatever features were fitted. For a count matrix they are columns: ``#12``.
    typical, borderline
        The exact text of the utterances that together span the act, and of the least certain.
    speakers
        The share said by each of its main speakers.
    before, after
        The share that follows, and that is followed by, each of its main neighbours, by number.
    opens, closes
        The share that comes first, and last, in a dialogue.
    """

    number: int
    name: str
    suggestion: str
    role: str
    form: str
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
    def named(self) -> bool:
        """Whether a person has given it a name."""
        return not self.name.lstrip("#").isdecimal()

    @property
    def title(self) -> str:
        """The name, followed by ≈ and the suggestion until a person names the act."""
        return (
            self.name if self.named or not self.suggestion else f"{self.name} ≈ {self.suggestion}"
        )

    @property
    def short_title(self) -> str:
        """The title without the role."""
        return self.title.replace(f" ≈ {self.role} ", " ≈ ", 1)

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
    sample = Sample.of(corpus, labels, len(names), data)
    sizes, starts, ends = sample.sizes, corpus.starts, np.roll(corpus.starts, -1)
    speaker_codes, speakers = speakers_of(corpus)

    def shares(codes: Int[np.ndarray, " utterance"]) -> list[dict[int, float]]:
        """Return each act's commonest codes, with their shares. Negative codes are left out."""
        rows = np.flatnonzero(codes >= 0)
        shape = (len(names), max(codes.max(), 0) + 1)
        counts = sparse.csr_array((np.ones(len(rows)), (labels[rows], codes[rows])), shape)
        return top_of_rows(sparse.diags_array(1 / np.maximum(sizes, 1)) @ counts, NUM_SHARES)

    said_by = [
        {speakers[code]: share for code, share in row.items() if speakers[code]}
        for row in shares(speaker_codes)
    ]
    before = shares(np.where(starts, -1, np.roll(labels, 1)))
    after = shares(np.where(ends, -1, np.roll(labels, -1)))
    sureness, opens, closes = (
        (np.bincount(labels, values, len(names)) / np.maximum(sizes, 1)).tolist()
        for values in (confidence, starts, ends)
    )
    words, vectors, sure = distinctive_words(sample), tf_idf(sample), confidence[sample.rows]
    roles = roles_of(said_by, speaker_codes, speakers)
    forms = forms_of(sample, labels, starts, speaker_codes)

    def describe(act: int) -> Act:
        members = sample.members(act)
        typical = typical_examples(sample, vectors, members, sure, NUM_TYPICAL)
        borderline = borderline_examples(sample, members, sure, NUM_BORDERLINE, typical)
        phrases = key_phrases(sample, act, words[act])
        return Act(
            number=act,
            name=names[act],
            suggestion=suggested_name(roles[act], forms[act], phrases),
            role=roles[act],
            form=forms[act],
            size=int(sizes[act]),
            share=float(sizes[act] / len(labels)),
            confidence=sureness[act],
            words=words[act],
            typical=tuple(sample.texts[row] for row in typical),
            borderline=tuple(sample.texts[row] for row in borderline),
            speakers=said_by[act],
            before=before[act],
            after=after[act],
            opens=opens[act],
            closes=closes[act],
        )

    return tuple(map(describe, range(len(names))))


def speakers_of(corpus: Corpus) -> tuple[Int[np.ndarray, " utterance"], list[str]]:
    """Return a code for each utterance's speaker, in dialogue order, and the codes' names."""
    codes, names = pd.factorize(corpus.table["speaker"])
    return corpus.in_dialogue_order(codes), names.tolist()


def act_table(acts: Sequence[Act]) -> pd.DataFrame:
    """Return one row for each act."""
    return pd.DataFrame([act.to_dict() for act in acts]).set_index("number")
