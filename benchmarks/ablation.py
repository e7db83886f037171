"""Take each part out of the default model in turn, and score what is left."""

import argparse
from dataclasses import replace

import numpy as np
from scoreboard import add_corpora, header, row, score, with_counts

import dialact
from dialact.features import Features, learn_encoder
from dialact.inference.act_tree import build_tree

VIEWS = ("word", "first", "second", "last", "marks", "length", "speaker")


def variants(corpus):
    """Yield each variant's name, data and settings. Data of None is the same as the default."""
    encoder, data = learn_encoder(corpus, Features())
    yield "The default", data, {}
    for view in VIEWS:
        kept = np.array([name != view for name in encoder.views])[data.views]
        fewer = with_counts(data, data.counts()[:, kept], data.views[kept])
        yield f"No `{view}` view", None if kept.all() else fewer, {}
    yield "Plain words for all views", learn_encoder(corpus, Features("bow"))[1], {}
    yield "One transition matrix", replace(data, contexts=0 * data.contexts), {}
    yield "Uniform base", data, {"base": "uniform"}
    for power in (0.45, 0.65, 1):
        yield f"ζ = {power}", data, {"power": power}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=1)
    parser.add_argument("--sweeps", type=int, default=150, help="default: 150")
    args = parser.parse_args()

    results = {}
    for path in args.corpora:
        corpus = dialact.read(path)
        for seed in range(args.seeds):
            for name, data, settings in variants(corpus):
                if data is None:
                    results.setdefault(name, []).append(results["The default"][-1])
                    continue
                fit = dialact.fit(data, seed=seed, sweeps=args.sweeps, progress=False, **settings)
                results.setdefault(name, []).append(score(corpus, fit.labels))
                if name == "The default":
                    tree = build_tree(data, fit.states, neighbour_weight=1)
                    for other, labels in {
                        "No act tree": fit.states,
                        "Neighbours weigh as words do": tree.cut(tree.num_acts)[fit.states],
                    }.items():
                        results.setdefault(other, []).append(score(corpus, labels))

    print(header("AMI / F / acts", args.corpora))
    table = {name: np.reshape(runs, (-1, args.seeds, 3)).mean(1) for name, runs in results.items()}
    for name, by_corpus in table.items():
        print(row(name, by_corpus))
    scores = np.array(list(table.values()))
    merit = scores[..., 0] + scores[..., 1] / 3
    chosen = (merit.sum(axis=1, keepdims=True) - merit).argmax(axis=0)
    print(row("The row that is best on the other corpora", scores[chosen, range(len(chosen))]))
    print("\nThose rows:", ", ".join(list(table)[index] for index in chosen))


if __name__ == "__main__":
    main()
