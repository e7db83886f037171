"""What the accuracy benchmarks share: their arguments, scores and tables."""

from pathlib import Path

import numpy as np

from dialact.evaluation.metrics import scores


def add_corpora(parser, seeds):
    parser.add_argument("corpora", nargs="+", type=Path, help="labelled corpora")
    parser.add_argument("--seeds", type=int, default=seeds, help="default: %(default)s")


def name_of(path):
    return path.name.partition(".")[0]


def score(source, labels):
    """Return AMI, pairwise F and the number of clusters, for labels in dialogue order."""
    corpus = getattr(source, "corpus", source)
    found = scores(corpus.in_input_order(labels), source.reference)
    return found["ami"], found["pairwise_f"], len(np.unique(labels))


def header(title, paths):
    names = [title, *map(name_of, paths), "Mean"]
    return f"| {' | '.join(names)} |\n" + "|---" * len(names) + "|"


def row(title, by_corpus):
    """Format each corpus's (AMI, F, clusters), and their mean."""
    ami, f, _ = np.mean(by_corpus, axis=0)
    cells = [f"{ami:.3f}/{f:.2f}/{size:.0f}" for ami, f, size in by_corpus] + [f"{ami:.3f}/{f:.3f}"]
    return f"| {title} | " + " | ".join(cells).replace("0.", ".") + " |"
