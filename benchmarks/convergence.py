"""How far independent chains agree on the number of clusters, through `dialact.fit`.

Each corpus and model is fitted under each seed, with the defaults or for --minutes. *Furthest* is
the largest distance of a chain's mean from the mean of all seeds' chains. With --simulate, each
corpus gives only its shape, and its words are drawn from the model's prior.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import dialact
from dialact.features import Features, learn_encoder
from dialact.models import simulate
from dialact.models.catalogue import MODELS
from dialact.pipeline.settings import default_features


def source_of(path, name, args):
    corpus = dialact.read(path)
    if args.dialogues:
        dialogues = corpus.table["dialogue"]
        corpus = dialact.read(corpus.table[dialogues.isin(dialogues.unique()[: args.dialogues])])
    if not args.simulate:
        return corpus
    _, like = learn_encoder(corpus, Features(**default_features(name)))
    return simulate.from_prior(np.random.default_rng(0), MODELS[name], like).data


def describe(diagnosis):
    rhat = "" if diagnosis.rhat is None else f" {diagnosis.rhat:.2f}"
    interval = diagnosis.interval or (diagnosis.approximate and diagnosis.approximate.interval)
    return diagnosis.status + rhat + (" [{}, {}]".format(*interval) if interval else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="+", type=Path)
    add("--models", nargs="+", choices=MODELS, default=["dpmm", "hdp-hmm", "acts"])
    add("--seeds", nargs="+", type=int, default=[0, 1])
    add("--minutes", type=float, help="for until_converged")
    add("--dialogues", type=int, help="use only the first N")
    add("--simulate", action="store_true")
    add("--threads", type=int)
    args = parser.parse_args()
    print(
        "| Corpus | Model | Chains × sweeps | Mean | Chains | Furthest | Verdict, R-hat | Seconds |"
    )
    print("|---" * 8 + "|")
    for path in args.corpora:
        for name in args.models:
            source, began = source_of(path, name, args), time.perf_counter()
            options = {"until_converged": args.minutes, "executor": args.threads}
            fits = [dialact.fit(source, name, seed=seed, **options) for seed in args.seeds]
            means = np.concatenate([fit.diagnosis.chain_means for fit in fits])
            furthest = np.abs(means - means.mean()).max()
            row = [
                path.name.split(".")[0],
                name,
                ", ".join(f"{fit.settings.chains} × {fit.settings.sweeps:,}" for fit in fits),
                f"{means.mean():.1f}",
                f"{means.min():.1f} to {means.max():.1f}",
                f"{furthest:.1f} ({furthest / means.mean():.0%})",
                "; ".join(describe(fit.diagnosis) for fit in fits),
                f"{(time.perf_counter() - began) / len(fits):.0f}",
            ]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
