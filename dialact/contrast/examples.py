"""Real utterances behind each notable difference."""

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.contrast.counting import Utterances
from dialact.contrast.findings import higher_first, largest_first
from dialact.contrast.tables import START
from dialact.examples import tf_idf, typical_examples
from dialact.keywords import Sample
from dialact.pipeline.view import FitView

NUM_OF_ACT, NUM_OF_MOVE, NUM_READ = 3, 2, 120
"""How many examples an act and a move get from a group, and how many they are chosen from."""

MAX_SETS = 400
"""Beyond this many pairs of an act or a move and a group, the least differences get no examples."""


def example_table(
    fit: FitView,
    utterances: Utterances,
    groups: tuple[str, ...],
    differences: pd.DataFrame,
    transitions: pd.DataFrame,
    labels: tuple[Int[np.ndarray, " utterance"], tuple[str, ...]],
) -> pd.DataFrame:
    """Choose examples of an act from both groups, and of a move from the one that makes it more.

    `labels` are those that the differences are about, with their names: the audit's, or the acts.
    """
    codes, names = labels
    wanted = [
        (row.act, "", group)
        for row in higher_first(largest_first(differences)).itertuples()
        for group in (row.group, row.versus)
    ]
    wanted += [
        (r.act, r.next, r.group) for r in higher_first(largest_first(transitions)).itertuples()
    ]
    wanted = list(dict.fromkeys(wanted))[:MAX_SETS]

    rows, rng = utterances.rows, np.random.default_rng(0)
    own, before = utterances.groups[rows], utterances.before(utterances.acts)
    sets = [np.empty(0, int)]
    for act, following, group in wanted:
        chosen = own == groups.index(group)
        if following:
            chosen &= before == [*fit.names, START].index(act)
            chosen &= utterances.acts[rows] == fit.names.index(following)
        else:
            chosen &= codes[rows] == names.index(act)
        sets.append(np.sort(rng.permutation(rows[chosen])[:NUM_READ]))

    corpus = fit.corpus
    sample = Sample.of_rows(corpus, np.concatenate(sets), np.array(list(map(len, sets[1:])), int))
    vectors, confidence = tf_idf(sample), np.ones(len(sample.rows))
    if codes is utterances.acts:
        confidence = fit.confidence[corpus.order[sample.rows]]
    found = [
        (*key, sample.rows[place])
        for at, key in enumerate(wanted)
        for place in typical_examples(
            sample, vectors, sample.members(at), confidence, NUM_OF_MOVE if key[1] else NUM_OF_ACT
        )
    ]
    table = pd.DataFrame(found, columns=["act", "next", "group", "row"])
    places = table["row"].to_numpy(int)

    def column(name: str, places: Int[np.ndarray, " example"]) -> np.ndarray:
        return np.asarray(corpus.table[name].take(corpus.order[places]), object)

    return table.assign(
        row=corpus.order[places],
        dialogue=column("dialogue", places),
        before=np.where(corpus.starts[places], "", column("text", places - 1)),
        speaker=column("speaker", places),
        text=column("text", places),
    )
