"""Score the default model with a few labels pinned, beside a classifier trained on the same ones.

The pinned rows are drawn at random, and are not scored. The classifier is logistic regression on
tf-idf of the words and bigrams of an utterance, and of the one before it. For accuracy, an act with
no pinned label counts as wrong.
"""

import argparse

import numpy as np
from scipy import sparse
from scoreboard import add_corpora
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import dialact


def classify(corpus, rows, labels):
    vectoriser = TfidfVectorizer(token_pattern=r"\w+|[?!.,]", ngram_range=(1, 2))
    own = vectoriser.fit_transform(corpus.table["text"])
    before = own[corpus.in_input_order(np.roll(corpus.order, 1))]
    features = sparse.hstack([own, before / 2], "csr")
    return LogisticRegression(C=100, max_iter=500).fit(features[rows], labels).predict(features)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=2)
    parser.add_argument("--sweeps", type=int, help="default: that of a fit")
    args = parser.parse_args()

    results = {}
    for path in args.corpora:
        corpus = dialact.read(path)
        truth = corpus.reference.astype(str)
        for seed in range(args.seeds):
            options = {"seed": seed, "sweeps": args.sweeps, "progress": False}
            order = np.random.default_rng(seed).permutation(np.flatnonzero(corpus.reference >= 0))
            found = {(0, "acts"): dialact.fit(corpus, **options).labels}
            for size in (20, 100):
                rows = order[:size]
                fit = dialact.fit(corpus, pins={row: f"={truth[row]}" for row in rows}, **options)
                found[size, "acts"] = np.array(fit.names)[fit.labels]
                found[size, "classifier"] = np.char.add("=", classify(corpus, rows, truth[rows]))
            for key, labels in found.items():
                labels, reference = labels[order[100:]], np.char.add("=", truth[order[100:]])
                scores = dialact.evaluate(labels, reference)
                accuracy = np.mean(labels == reference) if key[0] else np.nan
                results.setdefault(key, []).append([scores["ami"], scores["pairwise_f"], accuracy])

    print("| Labels | Method | AMI | Pairwise F | Accuracy |\n" + "|---" * 5 + "|")
    for (size, method), runs in results.items():
        cells = " | ".join(f"{mean:.3f}" for mean in np.mean(runs, axis=0)).replace("nan", "")
        print(f"| {size} | {method} | {cells} |")


if __name__ == "__main__":
    main()
