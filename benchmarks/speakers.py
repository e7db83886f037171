"""Score the acts of one side under `speakers=`, beside two other ways to get them.

The side is each corpus's second commonest speaker.
"""

import argparse

import numpy as np
from scoreboard import add_corpora, header, row

import dialact
from dialact.evaluation.metrics import scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=1)
    args = parser.parse_args()
    rows = {"`speakers=`": [], "Everyone, scored on that side": [], "That side's rows alone": []}
    for path in args.corpora:
        table = dialact.read(path).table
        name = table["speaker"].value_counts().index[1]
        own, found = (table["speaker"] == name).to_numpy(), []
        for seed in range(args.seeds):
            side = dialact.fit(table, speakers=name, seed=seed)
            whole, alone = (dialact.fit(each, seed=seed) for each in (table, table[own]))
            for labels in (side.labels, whole.labels[own], alone.labels):
                score = scores(labels, side.reference)
                found.append([score["ami"], score["pairwise_f"], len(np.unique(labels))])
        for results, mean in zip(rows.values(), np.reshape(found, (-1, 3, 3)).mean(0), strict=True):
            results.append(mean)
    print(header("AMI / F / acts", args.corpora))
    print(*(row(name, by_corpus) for name, by_corpus in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
