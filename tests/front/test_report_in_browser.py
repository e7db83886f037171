import numpy as np
import pytest
from browser import CHROMIUM, chromium
from made_up_fits import AWKWARD, awkward_fit, settled_fit, table_of
from playwright.sync_api import expect

from dialact.report import render

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a fit's report. The test fails if the page logs an error or asks for another file."""
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_report(fit):
        path.write_text(render(fit), "utf-8")
        page.goto(path.as_uri())
        expect(page.locator("#status")).to_contain_text("Dialogue 1 of")
        return page

    yield open_report
    page.close()
    assert faults == []


def overflows(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth") > width


def test_an_analyst_can_find_an_utterance_and_read_around_it(open_report, demo_fit):
    page, texts = open_report(demo_fit), demo_fit.corpus.table["text"]
    assert not overflows(page, 1280)
    assert not overflows(page, 360)

    page.locator("a[data-act='1']").click()
    expect(page.locator("#status")).to_contain_text(f"{demo_fit.acts[1].size:,} utterances")
    assert set(page.locator("#lines .badge").all_inner_texts()) == {"1"}

    page.select_option("#act", "")
    page.fill("#query", "THANK")
    found = texts[texts.str.lower().str.contains("thank")]
    expect(page.locator("#status")).to_contain_text(f"{len(found):,} utterances")
    assert {mark.lower() for mark in page.locator("mark").all_inner_texts()} == {"thank"}

    page.get_by_text("In context").nth(5).click()
    assert page.locator(".chosen .text").text_content() == found.iloc[5]
    dialogue = demo_fit.corpus.table["dialogue"]
    around = texts[dialogue == dialogue[found.index[5]]]
    assert page.locator("#lines .text").all_text_contents() == around.tolist()
    page.click("#back")
    expect(page.locator("#status")).to_contain_text(f"{len(found):,} utterances")


def test_users_text_stays_text(open_report):
    page = open_report(awkward_fit())
    assert page.locator("#lines .text").all_text_contents()[:4] == AWKWARD
    assert page.locator(".notes li").inner_text() == AWKWARD[1]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert "Noto Sans CJK JP" in page.evaluate("getComputedStyle(document.body).fontFamily")
    assert not overflows(page, 360)
    for query in (r"$\frac{", "ありがとう", "＄５"):
        page.fill("#query", query)
        expect(page.locator("#status")).to_have_text("30 utterances")


def test_200_000_utterances_fit_in_10_mb_and_are_shown_a_page_at_a_time(open_report, tmp_path):
    rng = np.random.default_rng(0)
    vocabulary = np.array([rng.bytes(3).hex() for _ in range(5000)], object)
    texts = [" ".join(words) for words in vocabulary[rng.integers(5000, size=(200_000, 8))]]
    texts[-1] = "the very last word"
    page = open_report(settled_fit(table_of(texts, 50_000), rng.integers(30, size=200_000)))
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page.fill("#query", "a")
    expect(page.locator("#lines li")).to_have_count(200)
    page.fill("#query", "very last")
    page.get_by_text("In context").click()
    expect(page.locator("#status")).to_have_text("Dialogue 4 of 4, part 250 of 250: d3")
