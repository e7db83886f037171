import hashlib

import pytest

from dialact import datasets
from dialact.datasets import demo
from dialact.models.errors import InputError


@pytest.fixture(scope="module")
def corpus():
    return datasets.load("demo")


def test_the_demo_is_a_few_thousand_utterances_declared_synthetic(corpus):
    assert 3000 < len(corpus) < 4000
    assert len(corpus.reference_names) == 15
    assert set(corpus.table["speaker"]) == {"agent", "customer"}
    assert "synthetic" in corpus.notes[0]


def test_the_demo_is_the_same_on_every_python(corpus):
    # The figures in the docs and notebooks rest on this exact text.
    digest = hashlib.sha256("\n".join(corpus.table["text"]).encode()).hexdigest()
    assert digest[:12] == "7dddeaaf8de6"


def test_the_text_alone_does_not_give_the_acts_away(corpus):
    table = corpus.table
    acts_of_text = table.groupby("text")["act"].transform("nunique")
    assert (acts_of_text > 1).mean() > 0.05
    assert table["text"].nunique() > len(table) / 3


@pytest.mark.parametrize("seed", range(1, 4))
def test_every_template_is_filled_in(seed):
    assert not demo.generate(seed=seed)["text"].str.contains(r"[{}()|]").any()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="demo, dihana, maptask"):
        datasets.load("swda")
