"""Add new dialogues to a fit's corpus, after the rows that it has."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features import learn_encoder
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.pipeline.problem import Problem
from dialact.pipeline.sides import rows_of_speakers, subset
from dialact.pipeline.view import FitView
from dialact.readers.table import text_column

Embed = Callable[[Corpus], Float[np.ndarray, "utterance dimension"] | None]


def enlarged(fit: FitView, new: Corpus, counts: Dialogues | None, embed: Embed) -> Problem:
    """Return the fit's problem with the new rows, and with a vocabulary that covers them too."""
    old, lesson = fit.problem, fit.problem.lesson
    if counts is not None and old.encoder is not None:
        raise InputError("This fit was made from text, so it is updated with text and not counts.")
    is_added, ids = _additions(old.corpus, new, has_text=counts is None)
    wanted = rows_of_speakers(new, old.speakers) if old.speakers else np.arange(len(new))
    if not is_added[wanted].any():
        raise InputError("There is nothing to add: the fit has all of these dialogues already.")
    if (vectors := embed(subset(new, wanted))) is not None and lesson.vectors is not None:
        lesson = replace(lesson, vectors=np.vstack([lesson.vectors, vectors[is_added[wanted]]]))

    corpus = _joined(old.corpus, subset(_with_ids(new, ids), np.flatnonzero(is_added)))
    note = f"An update added {is_added.sum():,} utterances."
    if not is_added.all():
        note += f" It passed over {(~is_added).sum():,} that were there already."
    corpus = replace(corpus, notes=tuple(dict.fromkeys([*old.corpus.notes, *new.notes, note])))
    if old.encoder is not None:
        encoder, data = learn_encoder(corpus, old.encoder.features)
    else:
        assert counts is not None
        encoder, data = None, _stacked(old.data, counts)
    pins = np.full(len(corpus), FREE, np.int32)
    pins[: len(old.corpus)] = old.corpus.in_input_order(old.data.pins)
    model = old.settings.build_model(len(corpus))
    return replace(
        old,
        corpus=corpus,
        encoder=encoder,
        data=replace(data, pins=corpus.in_dialogue_order(pins)),
        model=model if isinstance(model, Model) else None,
        lesson=lesson,
        num_earlier=len(fit.corpus),
    )


def _additions(
    old: Corpus, new: Corpus, *, has_text: bool
) -> tuple[Bool[np.ndarray, " row"], dict[str, str]]:
    """Return which rows are new, and another id for each dialogue whose own is taken.

    Exports often overlap. A dialogue is one that the fit has if both its id and its utterances
    match, as far as both go, and only what it has gained since is added.
    """
    known, arriving = _dialogues(old), _dialogues(new)
    is_added, ids, taken = np.ones(len(new), bool), dict[str, str](), {*known, *arriving}
    if has_text and {said for _, said in arriving.values()} <= {said for _, said in known.values()}:
        return ~is_added, ids
    for name in filter(known.__contains__, arriving):
        (rows, said), (_, before) = arriving[name], known[name]
        if has_text and said[: len(before)] == before[: len(said)]:
            is_added[rows[: len(before)]] = False
        else:
            ids[name] = next(free for n in count(2) if (free := f"{name} ({n})") not in taken)
            taken.add(ids[name])
    return is_added, ids


def _dialogues(corpus: Corpus) -> dict[str, tuple[np.ndarray, tuple[tuple[str, str], ...]]]:
    """Return each dialogue's rows in order, and who says what in them."""
    ids, speakers, texts = (corpus.table[n].to_numpy() for n in ("dialogue", "speaker", "text"))
    return {
        ids[rows[0]]: (rows, tuple(zip(speakers[rows], texts[rows], strict=True)))
        for rows in np.split(corpus.order, np.flatnonzero(corpus.starts)[1:])
    }


def _with_ids(corpus: Corpus, ids: dict[str, str]) -> Corpus:
    if not ids:
        return corpus
    column = corpus.table["dialogue"]
    table = corpus.table.assign(dialogue=column.map(lambda n: ids.get(n, n)).astype(column.dtype))
    originals = corpus.originals
    if originals is not None:
        originals = originals.drop(columns="dialogue", errors="ignore")
    return replace(corpus, table=table, originals=originals)


def _joined(old: Corpus, new: Corpus) -> Corpus:
    """Put one table under the other. The index and types are kept where both have them."""
    label = old.label_column or new.label_column
    renaming = {new.label_column: label} if new.label_column and label not in new.table else {}
    table = pd.concat([old.table, new.table.rename(columns=renaming)], ignore_index=True)
    if label is not None:
        table[label] = text_column(table[label].to_numpy())
    originals = None
    if old.originals is not None and new.originals is not None:
        originals = pd.concat([old.originals, new.originals], join="inner")
        if old.originals.index.isin(new.originals.index).any():
            originals = originals.reset_index(drop=True)
    order = np.append(old.order, len(old) + new.order)
    dialogues = pd.factorize(table["dialogue"].to_numpy()[order])[0]
    order = order[np.argsort(dialogues, kind="stable")]
    return replace(old, table=table, order=order, label_column=label, originals=originals)


def _stacked(old: Dialogues, new: Dialogues) -> Dialogues:
    lengths = np.append(old.dialogue_lengths, new.dialogue_lengths)
    data = Dialogues.from_counts(sparse.vstack([old.counts(), new.counts()]), lengths, old.views)
    return replace(data, contexts=np.append(old.contexts, new.contexts))
