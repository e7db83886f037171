import base64
import gzip
import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from made_up_fits import AWKWARD, awkward_fit, fit_with_status, settled_fit, table_of

from dialact.report import notebook_html, page_for, render, transcripts


def words_of(page):
    """What a reader sees of a page."""
    return html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", page))


def unpacked(fit):
    return json.loads(gzip.decompress(base64.b64decode(transcripts.pack(fit).packed)))


@pytest.mark.parametrize(
    "status", ["converged", "approximate", "stuck", "too_short", "variational", "runaway", "given"]
)
def test_the_first_screen_is_plain_and_the_evidence_follows(status):
    fit = fit_with_status(status)
    header, rest = words_of(render(fit)).split("The clusters", 1)
    assert not re.search("R-hat|ESS|[Cc]hain|osterior|states", header)
    assert ("Reliable" in header) == (status == "converged")
    assert ("Do not rely" in header) == (fit.diagnosis.trust == "poor")
    assert fit.diagnosis.headline in rest


@pytest.mark.parametrize("status", ["given", "variational", "converged"])
def test_only_a_sampler_has_the_words_of_one(status):
    found = re.findall(
        "(?i)chain|warm-up|sampler|log joint|sweep|–", words_of(render(fit_with_status(status)))
    )
    assert bool(found) == (status == "converged")


def test_an_approximate_interval_is_shown_as_one():
    fit = fit_with_status("approximate")
    low, high = fit.diagnosis.approximate.interval
    words = words_of(render(fit))
    assert f"from {low} to {high}, though that range is approximate" in words
    assert "with the approximate interval shaded" in words


def test_a_taught_report_leads_with_the_labels_and_their_accuracy(demo_fit):
    labels = demo_fit.corpus.table["act"][::30]
    fit = demo_fit.teach(labels, only_taught=True)
    header, rest = words_of(render(fit)).split("The acts", 1)
    assert str(fit.accuracy) in header
    assert "Separate runs" not in header
    assert f"Taught{(labels == fit.names[0]).sum()} rows" in rest
    assert len(unpacked(fit)["taught"]) == len(labels)


def test_the_report_offers_the_other_stable_levels(demo_fit):
    other = next(level for level in demo_fit.levels if level != demo_fit.num_acts)
    assert f"--cut {other}" in render(demo_fit)


def private_fit():
    texts = ["Morning Zoltan", "Is it raining?", "Buckets", "Goodnight Priyanka"] * 30
    table = table_of(texts, 12).assign(
        speaker=["Priyanka", "Zoltan"] * 60, act=["PRIYANKA_greets", "ask", "tell", "leave"] * 30
    )
    table["dialogue"] += "-secret"
    fit = settled_fit(table, np.arange(120) % 4).rename({1: "Zoltan asks"})
    corpus = replace(fit.corpus, notes=("Left out a row of secret.csv.",))
    return replace(fit, problem=replace(fit.problem, corpus=corpus))


def test_a_report_without_text_has_no_word_and_no_name():
    private = "(?i)morning|raining|buckets|goodnight|zoltan|priyanka|secret|<script"
    assert len({word.lower() for word in re.findall(private, render(private_fit()))}) == 8
    page = render(private_fit(), text=False)
    assert re.findall(private, page) == []
    assert "voice B asks" in page
    assert "voice A answer" in page


def test_a_report_that_could_be_shared_is_never_replaced_by_one_with_text(tmp_path):
    fit, path = private_fit(), tmp_path / "report.html"
    assert "Zoltan" in page_for(fit, True, path)
    path.write_text(page_for(fit, "no-text", path), "utf-8")
    assert "Zoltan" not in page_for(fit, True, path)


def test_the_command_writes_a_copy_to_share(command, tmp_path):
    private_fit().save(tmp_path / "fit", report=False)
    assert command("report", tmp_path / "fit", "-o", tmp_path / "a.html", "--no-text")[0] == 0
    assert "Zoltan" not in (tmp_path / "a.html").read_text("utf-8")
    assert "exists" in command("report", tmp_path / "fit", "-o", tmp_path / "a.html")[2]
    assert "must end in .html" in command("report", tmp_path / "fit", "-o", "talk.csv")[2]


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
