"""Score SetFit on 100 random labels of each corpus: the rows that teaching.py draws at seed 0.

Run it where setfit is installed. A corpus is a TSV file with the columns text and act.
"""

import sys
import tempfile
import time

import numpy as np
import pandas as pd
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

MODEL, LABELS, STEPS = "sentence-transformers/all-MiniLM-L6-v2", 100, 125

for path in sys.argv[1:]:
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False).query("act != ''")
    texts, codes = table["text"].to_numpy(), pd.factorize(table["act"])[0]
    rows, rest = np.split(np.random.default_rng(0).permutation(len(table)), [LABELS])
    model, start = SetFitModel.from_pretrained(MODEL), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        options = TrainingArguments(folder, max_steps=STEPS, save_strategy="no", report_to="none")
        examples = Dataset.from_dict({"text": texts[rows].tolist(), "label": codes[rows]})
        Trainer(model, options, examples).train()
    accuracy = np.mean(np.asarray(model.predict(texts[rest].tolist())) == codes[rest])
    print(f"{path}: accuracy {accuracy:.3f} in {time.process_time() - start:.0f} s of CPU")
