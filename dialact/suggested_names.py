"""Suggest a name for an act from who says it, its form and its words."""

from collections.abc import Mapping, Sequence

import numpy as np
import regex
from jaxtyping import Bool, Int

from dialact.features.tokens import Tokens
from dialact.keywords import Sample
from dialact.terminal import plain

ROLE_OF_ACT, ROLE_OF_CORPUS = 0.8, 0.1
"""A speaker who says this share of an act, and this share of the corpus, is the act's role."""

MOST = 0.6
"""An act has a form if this share of its utterances have it."""

EDGE, SHORT, LONG = 3, 2, 20
"""How many utterances open and close a dialogue, and the words of a short and of a long one."""

MAX_PHRASE, MAX_CELLS, PHRASE_SHARE = 3, 26, 0.08
"""The words in a phrase, the width of a name's phrases, and the least share that has the second."""

_QUESTION = regex.compile(r"[?？¿؟]|[か吗嗎呢][。\s]*$")
_WORD = regex.compile(r"[\p{L}\p{N}]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=SA}ー]"
_SPACE_WITHIN_SCRIPT = regex.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")


def suggested_name(role: str, form: str, phrases: Sequence[str]) -> str:
    """Put the parts together, as in ``agent question: what time, how``."""
    return ": ".join(filter(None, [f"{role} {form}".strip(), ", ".join(phrases)]))


def roles_of(
    said_by: Sequence[Mapping[str, float]], codes: Int[np.ndarray, " utterance"], names: list[str]
) -> list[str]:
    """Return the main speaker who says nearly all of each act, or else an empty string."""
    shares = np.bincount(codes) / len(codes)
    main = {names[code] for code in np.flatnonzero((shares >= ROLE_OF_CORPUS) & (shares < 1))}
    return [
        next((name for name, share in act.items() if share >= ROLE_OF_ACT and name in main), "")
        for act in said_by
    ]


def forms_of(
    sample: Sample,
    labels: Int[np.ndarray, " utterance"],
    starts: Bool[np.ndarray, " utterance"],
    speakers: Int[np.ndarray, " utterance"],
) -> list[str]:
    """Return the first form that most of each act has, by its place, punctuation and length."""
    if not any(sample.texts):
        return [""] * len(sample.sizes)
    rows, acts, tokens = sample.rows, labels[sample.rows], sample.tokens

    def common(flags: Bool[np.ndarray, " row"]) -> Bool[np.ndarray, " act"]:
        counts = np.bincount(acts, flags, len(sample.sizes))
        return np.asarray(counts > MOST * np.diff(sample.bounds))

    firsts = np.append(np.flatnonzero(starts), len(starts))
    dialogue = np.searchsorted(firsts, rows, "right") - 1
    since, until = rows - firsts[dialogue], firsts[dialogue + 1] - 1 - rows
    edge = np.minimum(EDGE, (since + until + 1) // 4)
    is_word = np.array([bool(_WORD.search(word)) for word in tokens.words], bool)
    lengths = tokens.where(is_word[tokens.ids]).lengths
    asks = common(np.array([bool(_QUESTION.search(text)) for text in sample.texts]))
    replies = ~starts[rows] & ((speakers[rows] != speakers[rows - 1]) | (speakers.max() == 0))
    forms = {
        "opening": common(since < edge),
        "closing": common(until < edge),
        "question": asks,
        "answer": common(replies & asks[labels[rows - 1]]),
        "short reply": common(replies & (lengths <= SHORT)),
        "short remark": common(lengths <= SHORT),
        "long turn": common(lengths >= LONG),
    }
    # Where nothing is marked as a question, an unmarked utterance need not be a statement.
    rest = "statement" if asks.any() else "remark"
    return list(np.select(list(forms.values()), list(forms), rest).tolist())


def key_phrases(sample: Sample, act: int, words: Sequence[str]) -> list[str]:
    """Return the phrases of an act's most telling words: as many as keep its name short."""
    if not words:
        return []
    tokens = sample.tokens.take(sample.members(act))
    codes = {tokens.words[code]: code for code in np.unique(tokens.ids).tolist()}
    phrases: list[list[str]] = []
    opening = tokens.positions == 0
    for word in filter(_WORD.search, words):
        places = np.flatnonzero(tokens.ids == codes[word])
        if phrases and len(places) < PHRASE_SHARE * len(tokens):
            continue
        phrase = _grown(tokens, places)
        # A word that all acts use says little alone, unless it is how the utterances begin.
        is_everywhere = len(places) < MOST * sample.commonest.get(codes[word], 0)
        if len(phrase) == 1 and is_everywhere and opening[places].mean() < 0.5:
            continue
        if not phrases or (len(phrases) == 1 and set(phrases[0]) < set(phrase)):
            phrases = [phrase]
        elif set(phrases[0]).isdisjoint(phrase):
            phrases.append(phrase)
            break
    phrases = phrases or [[word] for word in filter(_WORD.search, words)][:1]
    spelled = [_SPACE_WITHIN_SCRIPT.sub("", " ".join(phrase)) for phrase in phrases]
    both = ", ".join(spelled)
    return spelled if plain(both, MAX_CELLS) == both else [plain(spelled[0], MAX_CELLS)]


def _grown(tokens: Tokens, places: Int[np.ndarray, " place"]) -> list[str]:
    """Return the word at these places, with the neighbours that it has at most of them."""
    ids, utterances = tokens.ids, tokens.utterances
    phrase = [tokens.words[ids[places[0]]]]
    for step in (1, -1):
        beside = places + step
        while len(phrase) < MAX_PHRASE:
            inside = utterances.take(beside, mode="clip") == utterances[places]
            counts = np.bincount(ids[beside[inside & (beside >= 0) & (beside < len(ids))]])
            if counts.max(initial=0) <= max(MOST * len(places), 1):
                break
            if not _WORD.search(neighbour := tokens.words[counts.argmax()]):
                break
            phrase.insert(len(phrase) if step > 0 else 0, neighbour)
            beside += step
    return phrase
