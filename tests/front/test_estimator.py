import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from dialact import InputError
from dialact.estimator import DialogueActs

TEXTS = ["hello there", "what time is it", "it is noon"] * 20
GROUPS = np.arange(60) // 6


def quick(n_clusters=3):
    """K-means compiles nothing for each new shape, and takes the same path through the class."""
    return DialogueActs(n_clusters, model="kmeans", chains=2)


def test_it_passes_scikit_learns_checks():
    not_counts = {"check_clustering": "It clusters negative fractions, which are not counts."}
    results = check_estimator(quick(2), expected_failed_checks=not_counts, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_default_gives_the_acts_of_fit_and_cuts_them(demo_corpus, demo_fit):
    table = demo_corpus.table
    found = DialogueActs(5, chains=2, sweeps=60).fit(table, y=table["act"])
    np.testing.assert_array_equal(found.labels_, demo_fit.cut(5).labels)
    probabilities = found.set_output(transform="pandas").transform(table[:200])
    assert list(probabilities) == ["p(0)", "p(1)", "p(2)", "p(3)", "p(4)", "p_unseen"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)
    assert np.mean(found.predict(table[:200]) == found.labels_[:200]) > 0.9


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda t: pd.DataFrame({"text": t})])
def test_texts_are_utterances_in_any_container(form):
    estimator = quick()
    labels = estimator.fit_predict(form(TEXTS), groups=GROUPS)
    assert adjusted_rand_score(labels, TEXTS) == 1
    assert estimator.fit_.corpus.num_dialogues == 10
    np.testing.assert_array_equal(estimator.predict(form(TEXTS[1:3])), labels[1:3])


def test_counts_of_interleaved_dialogues_keep_their_rows():
    pipeline, groups = make_pipeline(CountVectorizer(), quick()), np.arange(60) % 7
    labels = pipeline.fit_predict(TEXTS, dialogueacts__groups=groups)
    assert adjusted_rand_score(labels, TEXTS) == 1
    assert pipeline[-1].fit_.data.num_dialogues == 7
    np.testing.assert_array_equal(pipeline.predict(TEXTS, groups=groups), labels)


def test_labels_never_slip_against_the_rows():
    estimator = quick().set_params(options={"split_sentences": True})
    with pytest.raises(InputError, match="one act for each row"):
        estimator.fit([*TEXTS, "Hello there. It is noon."])
