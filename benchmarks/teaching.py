"""Score teaching beside classifiers that are given as many labels. A corpus's own labels answer.

Accuracy is on the labelled rows that were not asked about, and a row that keeps its discovered act
counts as wrong. With --closed, only the first two thirds of the dialogues may be asked about, and
only the others are scored. With --new, other dialogues are scored, through `predict`.

The classifiers are logistic regression on random rows: on tf-idf of words and bigrams, of the
utterance and the one before it, and on the same sentence vectors that teaching gets.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse
from scoreboard import add_corpora, name_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import dialact
from dialact.features.tokenise import split
from dialact.teaching.vectors import embed

SIZES, ROUND = (100, 300), 20
MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def fit_of(path, cache):
    if not (cache / name_of(path)).exists():
        dialact.fit(path, progress=False).save(cache / name_of(path), report=False)
    return dialact.load(cache / name_of(path))


def vectors_of(path, corpus, cache):
    if not (file := cache / f"{name_of(path)}.npy").exists():
        np.save(file, embed(corpus.table["text"].tolist(), MODEL))
    return np.load(file)


def labels_of(corpus):
    return corpus.table[corpus.label_column].to_numpy()


def tf_idf(corpus):
    options = {"tokenizer": split, "token_pattern": None, "ngram_range": (1, 2)}
    own = TfidfVectorizer(**options).fit_transform(corpus.table["text"])
    return sparse.hstack([own, own[corpus.in_input_order(np.roll(corpus.order, 1))] / 2], "csr")


def in_rounds(fit, truth, open_rows, seed):
    while len(fit.taught) < max(SIZES):
        rows = fit.suggest(ROUND, among=open_rows, seed=seed)["row"]
        fit = fit.teach({row: truth[row] for row in rows})
        if len(fit.taught) in SIZES:
            yield fit


def measures(result, truth, rows, estimate=None):
    """Return accuracy, calibration error in ten bins, the estimate's error, and if it covers."""
    is_right = np.array(result.names, object)[result.labels[rows]] == truth[rows]
    confidence, accuracy = result.confidence[rows], is_right.mean()
    bins = np.minimum(10 * confidence, 9).astype(int)
    error = np.abs(np.bincount(bins, confidence - is_right)).sum() / len(rows)
    if estimate is None:
        return [accuracy, error]
    covers = estimate.low <= accuracy <= estimate.high
    return [accuracy, error, abs(estimate.estimate - accuracy), covers]


def trials(path, new_path, args):
    """Yield each method's name, its number of labels, and its measures."""
    fit = fit_of(path, args.cache)
    corpus, truth = fit.corpus, labels_of(fit.corpus)
    open_rows = scored = np.flatnonzero(truth != "")
    if args.closed:
        dialogues = corpus.in_input_order(np.cumsum(corpus.starts))[scored]
        is_open = dialogues <= 2 * corpus.num_dialogues // 3
        open_rows, scored = scored[is_open], scored[~is_open]
    starts, features = {"": fit}, {"tf-idf": tf_idf(corpus)}
    if args.vectors:
        vectors = vectors_of(path, corpus, args.cache)
        starts[", with vectors"] = fit.teach(vectors=vectors)
        features["vectors"] = normalize(vectors - vectors.mean(axis=0))

    for seed in range(args.seeds):
        for suffix, start in starts.items():
            for taught in in_rounds(start, truth, open_rows, seed):
                size, rest = len(taught.taught), np.setdiff1d(scored, list(taught.taught))
                yield (
                    f"Suggested rows{suffix}",
                    size,
                    measures(taught, truth, rest, taught.accuracy),
                )
                if new_path and not suffix:
                    prediction = taught.predict(new_path)
                    labels = labels_of(prediction.corpus)
                    found = measures(prediction, labels, np.flatnonzero(labels != ""))
                    yield "Suggested rows, scored on new dialogues", size, found
        for size in SIZES:
            rows = np.random.default_rng(seed).permutation(open_rows)[:size]
            rest, taught = np.setdiff1d(scored, rows), fit.teach({r: truth[r] for r in rows})
            yield "Random rows, or pins", size, measures(taught, truth, rest, taught.accuracy)
            for name, matrix in features.items():
                codes = np.unique(truth, return_inverse=True)[1]
                classifier = LogisticRegression(C=30, max_iter=300).fit(matrix[rows], codes[rows])
                yield f"Classifier on {name}", size, [classifier.score(matrix[rest], codes[rest])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=3)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for fits and vectors")
    parser.add_argument("--vectors", action="store_true", help=f"also use {MODEL}")
    parser.add_argument("--closed", action="store_true")
    parser.add_argument("--new", nargs="+", type=Path, help="other dialogues of each corpus")
    args = parser.parse_args()

    results = defaultdict(lambda: defaultdict(list))
    for path, new_path in zip(args.corpora, args.new or [None] * len(args.corpora), strict=True):
        for method, size, found in trials(path, new_path, args):
            results[method, size][name_of(path)].append(found)

    names = list(map(name_of, args.corpora))
    titles = ["Method", "Labels", *names, "Mean", "ECE", "Worst ECE", "Estimate's error", "Covers"]
    print(f"| {' | '.join(titles)} |\n" + "|---" * len(titles) + "|")
    for (method, size), by_corpus in sorted(results.items()):
        means = np.array([np.mean(runs, axis=0) for runs in by_corpus.values()])
        overall = means.mean(axis=0)
        cells = [*means[:, 0], *overall[:2], *means.max(axis=0)[1:2], *overall[2:]]
        print(f"| {method} | {size} | {' | '.join(f'{cell:.3f}' for cell in cells)} |")


if __name__ == "__main__":
    main()
