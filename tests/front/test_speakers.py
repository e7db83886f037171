"""Acts for one side, with the other as context."""

import numpy as np
import pytest

import dialact
from dialact import InputError


@pytest.fixture(scope="module")
def customers(demo_corpus):
    return dialact.fit(
        demo_corpus, speakers="Customer", pins={2: "hi", 5: "x"}, chains=2, sweeps=60
    )


def test_only_that_sides_rows_have_acts_and_the_draws_are_of_both(customers, demo_fit):
    is_customer = demo_fit.corpus.table["speaker"] == "customer"
    table = customers.assignments
    assert table["text"].tolist() == demo_fit.corpus.table["text"][is_customer].tolist()
    assert sum(act.size for act in customers.acts) == len(table)
    np.testing.assert_array_equal(customers.solution.draws.partitions, demo_fit.draws.partitions)
    assert customers.scores["ami"] > 0.6


def test_pins_are_rows_of_the_input_and_questions_show_the_other_side(customers, demo_corpus):
    rows = np.flatnonzero(demo_corpus.table["speaker"] == "customer")
    pins = {2: "hi", 5: "x"}
    assert customers.taught == {own: pins[row] for own, row in enumerate(rows) if row in pins}
    assert customers.suggest(20)["context"].str.contains("agent: ").any()


def test_the_side_lasts_through_saving_and_predicting(customers, demo_corpus, tmp_path):
    customers.save(tmp_path, report=False)
    for fit in (customers.discovered, dialact.load(tmp_path)):
        assert np.mean(fit.predict(demo_corpus).labels == fit.labels) > 0.9
    with pytest.raises(InputError, match="Nothing is said by 'Customer'"):
        customers.predict([[("agent", "Hello.")]])


def test_a_speaker_who_is_not_there_is_refused_with_those_who_are(demo_corpus):
    with pytest.raises(InputError, match="'user': the speakers are 'agent', 'customer'"):
        dialact.fit(demo_corpus, speakers=["agent", "user"])


def test_one_side_can_be_updated_and_contrasted(customers, demo_corpus):
    table = demo_corpus.table.iloc[:300]
    updated = customers.update(table.assign(text=table["text"] + " then"))
    assert len(updated.labels) == len(customers.labels) + sum(table["speaker"] == "customer")
    assert updated.contrast(updated.assignments["dialogue"] < "call-060")
