"""Score the default fit against each corpus's labels, and its seeds against one another.

The row chosen on the others takes the tree's weights and resolution from a grid, as the ones that
score best on all corpora but one, and scores them on that one.
"""

import argparse
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scoreboard import add_corpora, header, name_of, row, score
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import dialact
from dialact.evaluation.metrics import contingency
from dialact.inference import act_tree, merging
from dialact.inference.act_tree import build_tree
from dialact.pipeline.solution import view_names

WEIGHTS = list(product(({"last": 1.0, "first": 0.4}, {"last": 1.0}, {}), (1.0, 2.0)))
"""The weights of the views that count for more, and of what comes after an utterance."""

RESOLUTIONS = (0.11, 0.12, 0.13, 0.14, 0.15, 0.16, 0.17, 0.18, 0.2)


def fitted(path, seed, folder):
    kept = folder and folder / f"{name_of(path)}-{seed}"
    if kept and kept.exists():
        return dialact.load(kept)
    return dialact.fit(path, seed=seed, progress=False, output=kept, report=False)


def rule(fit):
    """Cross the role, whether there is a question mark, and whether there are over four words."""
    table = fit.corpus.table
    has_roles = {"speaker", "opener"} & set(fit.encoder.views)
    roles = fit.data.counts()[:, fit.data.views == fit.data.views[-1]].argmax(axis=1)
    asks = fit.corpus.in_dialogue_order(table["text"].str.contains("[?？]"))
    words = table["text"].str.count(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]*[A-Za-z0-9]\S*")
    return 4 * roles * bool(has_roles) + 2 * asks + fit.corpus.in_dialogue_order(words > 4)


def grid(fit):
    """Score the acts at every resolution, under every choice of weights."""
    views, draws, merge = view_names(fit.problem), fit.draws.leading_partitions, act_tree._merged
    for weights, after in WEIGHTS:
        merged = {}

        def merge_once(draw, *rest, merged=merged):
            if (key := draw.tobytes()) not in merged:
                merged[key] = merge(draw, *rest)
            return merged[key]

        with (
            patch.multiple(act_tree, VIEW_WEIGHTS=weights, _merged=merge_once),
            patch.object(merging, "AFTER_WEIGHT", after),
        ):
            trees = [build_tree(fit.data, fit.states, views, draws, r) for r in RESOLUTIONS]
        yield from (score(fit, tree.cut(tree.num_acts)[fit.states]) for tree in trees)


def confidence_auc(fit):
    """Count an utterance as right if its label is the commonest of its act."""
    known = fit.reference >= 0
    acts, labels = fit.labels[known], fit.reference[known]
    right = contingency(acts, labels).argmax(axis=1)[acts] == labels
    return roc_auc_score(right, fit.confidence[known])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the fits, or reuse them")
    args = parser.parse_args()

    rows, grids, checks = {"Acts": [], "States": [], "Rule": []}, [], {}
    for path in args.corpora:
        fits = [fitted(path, seed, args.keep) for seed in range(args.seeds)]
        rows["Acts"].append(np.mean([score(f, f.act_of_state[f.states]) for f in fits], axis=0))
        rows["States"].append(np.mean([score(f, f.states) for f in fits], axis=0))
        rows["Rule"].append(score(fits[0], rule(fits[0])))
        grids.append(np.mean([list(grid(f)) for f in fits], axis=0))
        alike = [adjusted_rand_score(a.labels, b.labels) for a, b in combinations(fits, 2)]
        checks[name_of(path)] = {
            "Mean ARI between seeds": np.mean(alike or np.nan),
            "Least ARI between seeds": min(alike, default=np.nan),
            "AUC of confidence": np.mean([confidence_auc(f) for f in fits]),
        }

    grids = np.array(grids)
    merit = grids[..., 0] + grids[..., 1] / 2
    chosen = (merit.sum(axis=0) - merit).argmax(axis=1)
    rows["Chosen on the others"] = grids[np.arange(len(grids)), chosen]
    print(header("AMI / F / clusters", args.corpora))
    print(*(row(name, by_corpus) for name, by_corpus in rows.items()), sep="\n")
    print("", pd.DataFrame(checks).round(2).to_markdown(), sep="\n")
    choices = list(product(WEIGHTS, RESOLUTIONS))
    print("\nWeights and resolutions chosen:", *(choices[index] for index in chosen))


if __name__ == "__main__":
    main()
