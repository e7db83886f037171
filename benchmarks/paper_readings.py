"""How much the readings of Higashinaka et al. matter where the paper is silent, on BOW."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import dialact
from dialact.evaluation.experiments.higashinaka import (
    Sample,
    Trial,
    run_trial,
    take_sample,
)
from dialact.features import Features, learn_encoder
from dialact.inference.running.executors import run_jobs
from dialact.models.data import Dialogues
from dialact.reproduction.higashinaka import dialogue_reference
from dialact.reproduction.journal import fingerprint

MIN_COUNT, NUM_SWEEPS = 10, 100


def readings(path: Path, num_dialogues: int) -> dict[str, Sample]:
    """Return the sample under our readings, and under each other one that changes it."""
    corpus = dialact.read(path)
    data = learn_encoder(corpus, Features("bow", MIN_COUNT))[1]
    whole = Sample(data, dialogue_reference(corpus))
    chosen, others = (data.choose(num_dialogues, seed) for seed in (0, 1))
    ours = take_sample(whole, chosen)
    counts = ours.data.counts()
    common = Dialogues.from_counts(
        counts[:, counts.sum(axis=0) >= MIN_COUNT], ours.data.dialogue_lengths
    )
    joined = replace(ours.data, starts=np.arange(ours.data.num_utterances) == 0)
    changed = {
        "Cut-off counted within the sample": ours._replace(data=common),
        "Vocabulary of the whole corpus": ours._replace(data=data.select(chosen)),
        "Dialogues joined end to end": ours._replace(data=joined),
        f"Another {num_dialogues} dialogues": take_sample(whole, others),
    }
    same = fingerprint(*ours)
    return {"As chosen": ours} | {k: v for k, v in changed.items() if fingerprint(*v) != same}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="labelled corpora")
    parser.add_argument("--dialogues", type=int, default=50)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    print("| Corpus | Reading | Words | CRP clusters | AMI / F | iHMM clusters | AMI / F |")
    print("|---|---|---|---|---|---|---|")
    for path in args.corpora:
        samples = readings(path, args.dialogues)
        for reading, sample in samples.items():
            cells = [path.name.partition(".")[0], reading, f"{sample.data.num_words:,}"]
            for method in ("crp", "ihmm"):
                jobs = [Trial(reading, method, n, NUM_SWEEPS, 0) for n in range(args.trials)]
                results = [r for _, r in run_jobs(run_trial, samples, jobs, executor=args.threads)]
                mean = pd.DataFrame(results).mean(numeric_only=True)
                cells += [f"{mean.num_clusters:,.0f}", f"{mean.ami:.3f} / {mean.pairwise_f:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
