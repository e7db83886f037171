"""Score the default model with and without sentence embeddings, quantised into further views.

Vectors are read from FOLDER/NAME.npy for a corpus NAME.tsv, one row an utterance in input order.
Those that are missing are made with sentence-transformers, which must then be installed.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse
from scoreboard import add_corpora, header, row, score, with_counts
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

import dialact
from dialact.corpus import Corpus
from dialact.features import Features, learn_encoder
from dialact.models.data import Dialogues

Quantiser = Callable[[np.ndarray], list[np.ndarray]]
"""From vectors in dialogue order to a code for each utterance in each further view."""


def embed(corpus: Corpus, path: Path, model: str) -> np.ndarray:
    if not path.exists():
        from sentence_transformers import SentenceTransformer

        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, SentenceTransformer(model).encode(corpus.table["text"].tolist()))
    return corpus.in_dialogue_order(np.load(path))


def tf_idf(corpus: Corpus) -> np.ndarray:
    """Return vectors that know nothing but the corpus: the control."""
    counts = learn_encoder(corpus, Features("bow", min_count=2))[1].counts()
    return TruncatedSVD(120, random_state=0).fit_transform(TfidfTransformer().fit_transform(counts))


def reduced(vectors: np.ndarray, size: int) -> np.ndarray:
    return PCA(size, random_state=0).fit_transform(vectors)


def codebook(vectors: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    return KMeans(size, n_init=1, random_state=seed).fit_predict(vectors)


QUANTISERS: dict[str, Quantiser] = {
    "one codebook of 32": lambda x: [codebook(reduced(x, 32), 32)],
    "four codebooks of 16": lambda x: [codebook(reduced(x, 32), 16, seed) for seed in range(4)],
    "signs of 8 components": lambda x: list((reduced(x, 8).T > 0).astype(int)),
}
CONTROLS = ("one codebook of 32",)


def with_views(data: Dialogues, codes: list[np.ndarray]) -> Dialogues:
    blocks = [sparse.eye_array(code.max() + 1, dtype=int, format="csr")[code] for code in codes]
    added = np.repeat(data.num_views + np.arange(len(codes)), [block.shape[1] for block in blocks])
    return with_counts(data, sparse.hstack([data.counts(), *blocks]), np.append(data.views, added))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpora(parser, seeds=1)
    parser.add_argument("--vectors", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--sweeps", type=int, default=150, help="default: 150")
    args = parser.parse_args()

    results: dict[str, list[list[list[float]]]] = {}
    for path in args.corpora:
        corpus = dialact.read(path)
        data = learn_encoder(corpus, Features())[1]
        variants = {"None": data}
        for source, vectors, names in (
            (
                "Embeddings",
                embed(corpus, args.vectors / f"{path.stem}.npy", args.model),
                QUANTISERS,
            ),
            ("tf-idf", tf_idf(corpus), CONTROLS),
        ):
            for name in names:
                variants[f"{source}: {name}"] = with_views(data, QUANTISERS[name](vectors))
        for name, variant in variants.items():
            options = {"sweeps": args.sweeps, "progress": False}
            fits = (dialact.fit(variant, seed=seed, **options) for seed in range(args.seeds))
            results.setdefault(name, []).append([score(corpus, fit.labels) for fit in fits])

    print(header("AMI / F / acts", args.corpora))
    for name, runs in results.items():
        print(row(name, np.mean(runs, axis=1)))


if __name__ == "__main__":
    main()
