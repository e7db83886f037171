"""Score the default fit against each corpus's labels, and tell how well its confidence is placed.

The last table chooses the height of the tree's cut on all corpora but one, and scores it on that.
"""

import argparse

import numpy as np
from scipy import stats
from scoreboard import add_corpora, header, name_of, row, score
from sklearn.metrics import roc_auc_score

import dialact
from dialact.evaluation.metrics import contingency

HEIGHTS = np.arange(0.10, 0.255, 0.01)
BANDS = (0, 0.5, 0.8, 0.95, 1.01)


def by_height(fit):
    sizes = 1 + (fit.tree.heights > HEIGHTS[:, None]).sum(axis=1)
    scores = {size: score(fit, fit.tree.cut(size)[fit.states]) for size in set(sizes)}
    return [scores[size] for size in sizes]


def confidence_cells(fit):
    """Count an utterance as right if its label is the commonest of its act."""
    known = fit.reference >= 0
    acts, labels, confidence = fit.labels[known], fit.reference[known], fit.confidence[known]
    right = contingency(acts, labels).argmax(axis=1)[acts] == labels
    shares = stats.binned_statistic(confidence, right, bins=BANDS).statistic
    return [*shares, roc_auc_score(right, confidence)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=5)
    args = parser.parse_args()

    def measure(path, seed):
        fit = dialact.fit(path, seed=seed, progress=False)
        acts = fit.act_of_state[fit.states]
        return score(fit, acts), score(fit, fit.states), by_height(fit), confidence_cells(fit)

    runs = [[measure(path, seed) for seed in range(args.seeds)] for path in args.corpora]
    acts, states, cuts, confidence = (
        np.array([np.nanmean([run[part] for run in corpus], axis=0) for corpus in runs])
        for part in range(4)
    )
    print(header("AMI / F / clusters", args.corpora))
    print(row("Acts", acts), row("States", states), sep="\n")
    merit = cuts[..., 0] + cuts[..., 1] / 3
    chosen = (merit.sum(axis=0) - merit).argmax(axis=1)
    print(row("Height chosen on the others", cuts[np.arange(len(cuts)), chosen]))
    print(row("Height chosen on itself", cuts[np.arange(len(cuts)), merit.argmax(axis=1)]))
    print("\nHeights chosen on the others:", *(f"{height:.2f}" for height in HEIGHTS[chosen]))
    print("\n| Right, by confidence | Under .5 | .5 to .8 | .8 to .95 | Over .95 | AUC |")
    print("|---" * 6 + "|")
    for path, cells in zip(args.corpora, confidence, strict=True):
        print(f"| {name_of(path)} |", " | ".join(f"{cell:.2f}" for cell in cells), "|")


if __name__ == "__main__":
    main()
