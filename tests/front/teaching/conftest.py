import pytest


@pytest.fixture(scope="package")
def truth(demo_corpus):
    return demo_corpus.table["act"].to_numpy()


@pytest.fixture(scope="package")
def taught_fit(demo_fit, truth):
    """The demo after three rounds of twenty questions."""
    fit = demo_fit
    for _ in range(3):
        fit = fit.teach({row: truth[row] for row in fit.suggest(20)["row"]})
    return fit
