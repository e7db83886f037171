"""How much the readings of Higashinaka et al. matter where the paper is silent, on BOW."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import dialact
from dialact.evaluation.higashinaka import Sample, Trial, choose_dialogues, run_trial, take_sample
from dialact.features import Features, learn_encoder
from dialact.inference.executors import run_jobs
from dialact.models.data import Dialogues
from dialact.reproduction.higashinaka import dialogue_reference

MIN_COUNT, NUM_DIALOGUES, NUM_SWEEPS = 10, 50, 100


def readings(path: Path) -> dict[str, Sample]:
    corpus = dialact.read(path)
    data = learn_encoder(corpus, Features("bow", MIN_COUNT))[1]
    whole = Sample(data, dialogue_reference(corpus))
    chosen, others = (choose_dialogues(data.num_dialogues, NUM_DIALOGUES, seed) for seed in (0, 1))
    ours = take_sample(whole, chosen)
    counts = ours.data.counts()
    common = Dialogues.from_counts(
        counts[:, counts.sum(axis=0) >= MIN_COUNT], ours.data.dialogue_lengths
    )
    joined = replace(ours.data, starts=np.arange(ours.data.num_utterances) == 0)
    return {
        "As chosen": ours,
        "Cut-off counted within the sample": ours._replace(data=common),
        "Vocabulary of the whole corpus": ours._replace(data=data.select(chosen)),
        "Dialogues joined end to end": ours._replace(data=joined),
        "Another 50 dialogues": take_sample(whole, others),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="labelled corpora")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    print("| Corpus | Reading | Words | CRP clusters | CRP AMI | iHMM clusters | iHMM AMI |")
    print("|---|---|---|---|---|---|---|")
    for path in args.corpora:
        samples = readings(path)
        for reading, sample in samples.items():
            cells = [path.name.partition(".")[0], reading, f"{sample.data.num_words:,}"]
            for method in ("crp", "ihmm"):
                jobs = [Trial(reading, method, n, NUM_SWEEPS, 0) for n in range(args.trials)]
                results = [r for _, r in run_jobs(run_trial, samples, jobs, executor=args.threads)]
                cells.append(f"{np.mean([result['num_clusters'] for result in results]):,.0f}")
                cells.append(f"{np.mean([result['ami'] for result in results]):.3f}")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
