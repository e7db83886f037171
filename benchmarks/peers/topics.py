"""Run BERTopic with its defaults, embeddings included, for ../topics.py."""

import sys

import pandas as pd
from bertopic import BERTopic

texts = pd.read_csv(sys.argv[1], sep="\t", dtype=str, keep_default_na=False)["text"].tolist()
topics, _ = BERTopic().fit_transform(texts)
print(len(set(topics)))
