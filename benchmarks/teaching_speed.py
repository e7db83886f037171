"""Time a round of teaching, which is `suggest(20)` and `teach`, on a corpus with labels.

The fit is a very short one, since a round does not depend on the number of sweeps. Beside it is
logistic regression on tf-idf, refitted and applied to every row, with its features already made.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from teaching import labels_of, tf_idf

import dialact


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a labelled corpus, or the folder of its fit")
    path = parser.parse_args().corpus
    fit = dialact.load(path) if path.is_dir() else dialact.fit(path, chains=2, sweeps=32)
    truth, features = labels_of(fit.corpus), tf_idf(fit.corpus)
    rows = np.random.default_rng(0).permutation(len(truth))

    def play(taught):
        return taught.teach({row: truth[row] for row in taught.suggest(20)["row"]}).labels

    def classify(size):
        codes = np.unique(truth[rows[:size]], return_inverse=True)[1]
        classifier = LogisticRegression(C=30, max_iter=300).fit(features[rows[:size]], codes)
        return classifier.predict_proba(features)

    print(f"{len(truth):,} utterances. Seconds of CPU:\nThe first round: {seconds(play, fit):.2f}")
    for size in (100, 300, 1500):
        taught = fit.teach({row: truth[row] for row in rows[:size]})
        peer = f", classifier {seconds(classify, size):.2f}" if size == 100 else ""
        print(f"A round after {size:,} labels: {seconds(play, taught):.2f}{peer}")
    taught = fit.teach({row: f"label {row}" for row in rows[:1500]})
    print(f"A round after 1,500 labels that all differ: {seconds(play, taught):.2f}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    main()
