"""What `predict` and `update` make of new dialogues.

Each corpus comes with other dialogues of its own. `predict` is given those, and the next corpus's.
`update` is given about their first 1,000 utterances, 3% of which are replaced by an invented act.
"""

import argparse
from pathlib import Path

import numpy as np
from scoreboard import name_of
from teaching import fit_of

import dialact
from dialact.evaluation.metrics import scores

OPENINGS = ["Kindly", "Now kindly", "Please kindly", "Do kindly"]
DEEDS = ["reboot", "unplug", "reinstall", "reset", "recharge"]
THINGS = ["your router", "your modem", "your handset", "your laptop", "your printer"]


def with_planted_act(path, rng):
    table = dialact.read(path).table
    table = table[table["dialogue"].isin(set(table["dialogue"][:1000]))].head(1500).copy()
    is_planted = rng.random(len(table)) < 0.03
    parts = [rng.choice(words, is_planted.sum()) for words in (OPENINGS, DEEDS, THINGS)]
    table.loc[is_planted, "text"] = [" ".join(words) + "!" for words in zip(*parts, strict=True)]
    return table, is_planted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="labelled corpora")
    parser.add_argument(
        "--new", nargs="+", type=Path, required=True, help="other dialogues of each"
    )
    parser.add_argument("--cache", type=Path, required=True, help="a folder for fits")
    parser.add_argument("--no-update", action="store_true", help="only predict")
    args = parser.parse_args()

    titles = ["Corpus", "Unseen: own", "next", "Confidence: fit", "predict", "Old rows kept"]
    titles += ["New acts", "Planted: recall", "precision", "AMI: update", "predict"]
    print(f"| {' | '.join(titles)} |\n" + "|---" * len(titles) + "|")
    for path, own, other in zip(args.corpora, args.new, np.roll(args.new, -1), strict=True):
        fit = fit_of(path, args.cache)
        prediction = fit.predict(own)
        cells = [prediction.is_unseen.mean(), fit.predict(other).is_unseen.mean()]
        cells += [fit.confidence.mean(), prediction.confidence.mean()]
        if not args.no_update:
            table, is_planted = with_planted_act(own, np.random.default_rng(0))
            updated = fit.update(table, progress=False)
            old, later = np.split(updated.labels, [len(fit.labels)])
            is_new, truth = np.isin(later, updated.new_acts), updated.reference[len(old) :]
            hits = (is_new & is_planted).sum()
            cells += [np.mean(old == fit.labels), len(updated.new_acts)]
            cells += [hits / is_planted.sum(), hits / max(is_new.sum(), 1)]
            for labels in (later, fit.predict(table).labels):
                cells.append(scores(labels[~is_planted], truth[~is_planted])["ami"])
        print(f"| {name_of(path)} | {' | '.join(f'{cell:.3g}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
