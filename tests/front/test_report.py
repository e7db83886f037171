import base64
import gzip
import html
import json

import numpy as np
import pytest
from made_up_fits import AWKWARD, awkward_fit, fit_with_status, settled_fit, table_of

from dialact.report import notebook_html, render, transcripts


def unpacked(fit):
    return json.loads(gzip.decompress(base64.b64decode(transcripts.pack(fit).packed)))


@pytest.mark.parametrize(
    "status", ["converged", "stuck", "too_short", "variational", "runaway", "given"]
)
def test_the_report_leads_with_the_verdict(status):
    fit = fit_with_status(status)
    header, rest = html.unescape(render(fit)).split("</header>")
    assert fit.diagnosis.headline in header
    assert fit.diagnosis.count in rest
    assert ("Reliable" in header) == (status == "converged")


def test_the_same_fit_gives_the_same_page():
    assert render(awkward_fit()) == render(awkward_fit())


def test_transcripts_are_exact_and_in_dialogue_order():
    table = table_of([*AWKWARD, " two\nlines ", ""]).assign(dialogue=list("ababab"))
    data = unpacked(settled_fit(table, [0, 0, 0, 1, 1, 2]))
    assert data["texts"] == table["text"][[0, 2, 4, 1, 3, 5]].tolist()
    assert (data["starts"], data["acts"]) == ([0, 3], [0, 0, 0, 1, 1, 2])


@pytest.mark.parametrize("limit", ["MAX_PACKED", "MAX_CHARACTERS"])
def test_the_page_says_when_transcripts_do_not_fit(monkeypatch, limit):
    rng = np.random.default_rng(0)
    fit = settled_fit(table_of([f"say {rng.bytes(20).hex()}" for _ in range(400)]), [0] * 400)
    monkeypatch.setattr(transcripts, limit, 8000)
    packed, size = transcripts.pack(fit)
    assert len(packed) <= 8000
    assert 100 < size == len(unpacked(fit)["texts"]) < 400
    assert f"only the first {size}" in render(fit)


def test_a_count_matrix_has_a_report_without_transcripts():
    page = render(settled_fit(np.tile([[2, 0, 1], [0, 3, 1]], (5, 1)), np.arange(10) % 2))
    assert "<bdi>#1</bdi>" in page
    assert "<script" not in page


def test_one_utterance_has_a_report():
    assert "<h1>1 cluster</h1>" in render(settled_fit(table_of(["Hello"]), [0]))


def test_a_notebook_shows_the_verdict_and_keeps_text_as_text():
    fit = awkward_fit()
    cell = notebook_html(fit)
    assert fit.diagnosis.headline in cell
    assert "&lt;/script&gt;" in cell
    assert "<script" not in cell
    assert "<img" not in cell
