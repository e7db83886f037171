"""Time text to count matrix on one core, beside scikit-learn's CountVectorizer."""

import argparse
import time
from collections.abc import Callable
from functools import partial

from sklearn.feature_extraction.text import CountVectorizer

from dialact.features import Features, learn_encoder
from dialact.readers import read


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    peer = CountVectorizer(token_pattern=r"[\w']+|[?!.,]", min_df=10)
    print("| Corpus | Utterances | CountVectorizer | `bow` | Ratio | `cues` |\n" + "|---" * 6 + "|")
    for path in args.corpora:
        corpus = read(path)
        theirs = seconds(partial(peer.fit_transform, corpus.table["text"]), args.repeats)
        bow, cues = (
            seconds(partial(learn_encoder, corpus, Features(name)), args.repeats)
            for name in ("bow", "cues")
        )
        print(
            f"| {path.rpartition('/')[2]} | {len(corpus):,} | {theirs:.3f} s | {bow:.3f} s "
            f"| {theirs / bow:.1f} | {cues:.3f} s |"
        )


if __name__ == "__main__":
    main()
