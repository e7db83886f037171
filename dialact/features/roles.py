"""Whether speakers are roles, such as agent and customer, and how to tell the roles apart."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features.tokens import Tokens, number
from dialact.features.views import RARE, View
from dialact.models.information import total_entropy, total_information

ROLE_SHARE = 0.1
"""A role has at least this share of the utterances, and speaks in most of the dialogues."""

ROLE_INFORMATION = 0.0125
"""Speakers are roles if a word tells this share of who says it, times the number of roles.

Every role splits each act once more, so more roles need more evidence.
"""

_OPENER = ["no", "yes"]


def speakers(corpus: Corpus) -> Tokens:
    """Return each utterance's speaker, in dialogue order."""
    return Tokens.one_each(*number(corpus.in_dialogue_order(corpus.table["speaker"])))


def views(corpus: Corpus) -> dict[str, View]:
    """Return the two ways to tell roles: by name, and by who opened the dialogue."""
    names = speakers(corpus)
    opener = names.ids[corpus.starts][np.cumsum(corpus.starts) - 1]
    return {
        "speaker": View(names, pool_rare=True),
        "opener": View(Tokens.one_each((names.ids == opener).astype(int), _OPENER)),
    }


def learn_vocabulary(
    views: Mapping[str, View], said: sparse.csr_array, dialogues: Int[np.ndarray, " utterance"]
) -> dict[str, list[str]]:
    """Return the view of roles with its vocabulary, or nothing if all speakers talk alike.

    A name that belongs to a few dialogues, such as a company's or a customer's, is not a role.
    """
    names = views["speaker"].tokens
    present = names.by_dialogue(dialogues) > 0
    is_role = (names.frequencies >= int(ROLE_SHARE * len(names))) & (
        2 * present.sum(axis=0) > present.shape[0]
    )
    roles = sorted(np.flatnonzero(is_role), key=lambda name: -names.frequencies[name])
    by_name = [names.words[name] for name in roles] + ([] if is_role.all() else [RARE])

    def evidence(view: str, vocabulary: list[str]) -> float:
        table = views[view].counts(vocabulary).T @ said
        return _information_share(table.toarray()) / len(vocabulary)

    # Names win a near tie, since they hold whoever opens a new dialogue.
    named, is_two_party = evidence("speaker", by_name), np.median(present.sum(axis=1)) == 2
    if is_two_party and evidence("opener", _OPENER) > max(1.2 * named, ROLE_INFORMATION):
        return {"opener": _OPENER.copy()}
    if named > ROLE_INFORMATION:
        return {"speaker": by_name}
    # One who does most of the talking, as a teacher does, may still differ from all the rest.
    leads = len(by_name) > 2 and 2 * names.frequencies[roles[0]] > len(names)
    if leads and evidence("speaker", [by_name[0], RARE]) > ROLE_INFORMATION:
        return {"speaker": [by_name[0], RARE]}
    return {}


def _information_share(cells: Int[np.ndarray, "role word"]) -> float:
    """Return the share of the rows' entropy that the column gives away, beyond chance."""
    rows = cells.sum(axis=1)
    # Independent rows and columns show half a nat for each degree of freedom.
    chance = np.prod(np.array(cells.shape) - 1) / 2 / np.log(2)
    information = total_information(rows, cells.sum(axis=0), cells)
    return max(float((information - chance) / max(total_entropy(rows), 1)), 0.0)
