import numpy as np
import pytest
from browser import BROWSERS, launch
from made_up_fits import AWKWARD, awkward_fit, settled_fit, table_of
from selenium.webdriver.common.keys import Keys

from dialact.contrast import contrast
from dialact.report import render


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request):
    if None in BROWSERS[request.param]:
        pytest.skip(f"{request.param} or its driver is not on the PATH")
    with launch(request.param) as tab:
        yield tab


@pytest.fixture
def open_page(tab, tmp_path):
    """Open a page from a file. The test fails if it logs an error or asks for another file."""

    def open_page(text):
        tab.faults.clear()
        (path := tmp_path / "page.html").write_text(text, "utf-8")
        tab.open(path)
        tab.wait_until(lambda: "JavaScript" not in "".join(tab.texts("#status")))
        return tab

    yield open_page
    assert tab.faults == tab.value("performance.getEntriesByType('resource')") == []
    assert tab.all("[src], link, [href]:not([href^='#'])") == []


def status(page):
    return page.texts("#status")[0]


def test_an_analyst_can_find_an_utterance_and_read_around_it(open_page, demo_fit):
    page, texts = open_page(render(demo_fit)), demo_fit.corpus.table["text"]
    assert not page.overflows(360)
    assert not page.overflows(1280)

    page.click("a[data-act='1']")
    assert status(page).startswith(f"{demo_fit.acts[1].size:,} utterances")
    assert set(page.texts("#lines .badge")) == {"1"}

    page.fill("#act", "")
    page.one("#query").send_keys("THANK*")
    found = texts[texts.str.lower().str.contains("thank")]
    assert status(page).startswith(f"{len(found):,} utterances")
    assert {mark.lower() for mark in page.texts("mark")} == {"thank", "thanks"}

    dialogue, button = demo_fit.corpus.table["dialogue"], "#lines li:nth-child(41) button"
    for go_back in (
        lambda: page.click("#back"),
        lambda: page.one(".chosen").send_keys(Keys.ESCAPE),
        lambda: page.value("history.back()"),
    ):
        page.value("arguments[0].scrollIntoView({ block: 'center' })", page.one(button))
        place = page.value("lines.scrollTop")
        page.one(button).click()
        assert page.texts(".chosen:focus .text") == [found.iloc[40]]
        assert page.texts("#lines .text") == texts[dialogue == dialogue[found.index[40]]].tolist()
        go_back()
        page.wait_until(lambda: page.all(f"{button}:focus"))
        assert 500 < page.value("lines.scrollTop") == pytest.approx(place, abs=1)


def test_search_finds_whole_words_however_they_are_typed(open_page):
    texts = ["No, not now.", "I know nothing", "It's 12", "it’s ＮＯ good", "120 or so", "予算はno"]
    table = table_of(texts).assign(dialogue=["3"] * 3 + ["12"] * 3)
    page = open_page(render(settled_fit(table, [0] * 6)))
    for query, marks in {
        "no": ["No", "ＮＯ", "no"],
        "it’s": ["It's", "it’s"],
        "not*": ["not", "nothing"],
        "know  nothing": ["know nothing"],
        "予算": ["予算"],
        "*": [],
        "12": ["12"],
    }.items():
        page.fill("#query", query)
        assert len(page.all("#lines li")) == len(marks)
        assert page.texts("mark") == marks
    page.click("#named")
    assert page.texts("#lines .text") == texts[3:]


def test_long_names_cover_neither_counts_nor_hints_on_a_phone(open_page, demo_fit):
    page = open_page(render(demo_fit.rename({0: "asks for the details of an order " * 3})))
    assert not page.overflows(360)
    names = page.one(".counts th[scope=row]").rect
    assert names["x"] + names["width"] < 180
    badge, share = page.one("#act-0 h3 .badge").rect, page.one("#act-0 h3 b").rect
    assert badge["x"] + badge["width"] <= share["x"] < 360 - share["width"]
    for hint in ("#lines .hint:not(:empty)", ".counts .suggested"):
        assert page.one(hint).rect["width"] > 50


def test_users_text_stays_text(open_page):
    page = open_page(render(awkward_fit()))
    assert page.texts("#lines .text")[:4] == AWKWARD
    assert page.one(".notes li").text == AWKWARD[1]
    assert (len(page.all("script")), page.all("img")) == (2, [])
    assert "Noto Sans CJK JP" in page.value("getComputedStyle(document.body).fontFamily")
    assert not page.overflows(360)
    for query in (r"$\frac{", "ありがとう", "＄５"):
        page.fill("#query", query)
        assert status(page) == "30 utterances"


def test_a_contrast_fits_a_phone_and_keeps_text_as_text(open_page):
    result = contrast(awkward_fit(), "speaker")
    page = open_page(result.to_html())
    assert AWKWARD[1][:40] in " ".join(page.texts(".groups .group"))
    assert (page.all("script"), page.all("img")) == ([], [])
    assert not page.overflows(360)


@pytest.fixture(scope="module")
def large_report():
    rng = np.random.default_rng(0)
    vocabulary = np.array([rng.bytes(3).hex() for _ in range(5000)], object)
    texts = [" ".join(words) for words in vocabulary[rng.integers(5000, size=(200_000, 8))]]
    texts[-1] = "the very last word"
    return render(settled_fit(table_of(texts, 50_000), rng.integers(30, size=200_000)))


def test_200_000_utterances_fit_in_10_mb_and_are_shown_a_page_at_a_time(open_page, large_report):
    page = open_page(large_report)
    assert len(large_report.encode()) < 10_000_000
    page.fill("#query", "a*")
    assert len(page.all("#lines li")) == 200
    page.fill("#query", "very last")
    page.click("#lines button")
    assert status(page) == "Dialogue 4 of 4, part 250 of 250: d3"
