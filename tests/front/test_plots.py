import io
from xml.etree import ElementTree

import numpy as np
import pytest
from made_up_draws import CASES
from made_up_fits import AWKWARD, awkward_fit, fit_with_status, settled_fit, table_of
from scipy.spatial.distance import pdist

from dialact import plots
from dialact.models.errors import InputError
from dialact.plots.drawing import Line, Text
from dialact.plots.flow import draw_flow
from dialact.plots.tree import draw_tree


def texts_of(figure):
    """The figure's texts from the top down, once it has been drawn."""
    nodes = ElementTree.fromstring(figure.to_svg()).findall(".//{*}text")
    return [node.text for node in sorted(nodes, key=lambda node: float(node.get("y", 0)))]


def is_share(text):
    return text[:-1].isdecimal() and text[-1] == "%"


@pytest.mark.parametrize("status", CASES)
def test_draws_are_called_a_posterior_only_when_they_are_one(status):
    fit = fit_with_status(status)
    assert fit.diagnosis.status == status
    texts = " ".join(texts_of(plots.plot_num_clusters(fit)))
    assert ("95% interval" in texts) == (fit.diagnosis.interval is not None)
    assert ("not a posterior" in texts) == (fit.diagnosis.interval is None)
    assert ("Prior" in texts) == (status not in ("given", "runaway"))


@pytest.mark.parametrize("status", ["constant", "stuck", "single_chain", "too_short", "given"])
def test_traces_that_break_density_plots_still_draw(status):
    fit = fit_with_status(status)
    traces = plots.plot_traces(fit, ["num_clusters"])
    drawn = [line.get_ydata() for line in traces.axes[0].lines[::2]]
    starts = [line.get_ydata()[0] for line in traces.axes[0].lines[1::2]]
    np.testing.assert_array_equal(starts, fit.draws.trace["num_clusters"][:, 0])
    np.testing.assert_array_equal(drawn, fit.draws.trace["num_clusters"])
    for figure in (traces, plots.plot_ranks(fit, ["num_clusters"]), plots.plot_distances(fit)):
        figure.savefig(io.BytesIO(), dpi=30)


def test_rank_lines_stray_for_stuck_chains_and_not_for_a_shared_constant():
    def strays(status):
        lines = plots.plot_ranks(fit_with_status(status), ["num_clusters"]).axes[0].lines
        return [np.nanmax(np.abs(line.get_ydata())) for line in lines[:4]]

    assert max(strays("constant")) < 0.2 < 0.4 < min(strays("stuck"))


def test_the_flow_reads_from_start_to_end():
    script = ["hello", "ask", "tell", "ask", "tell", "ask", "tell", "bye"]
    labels = np.unique(script * 10, return_inverse=True)[1]
    texts = texts_of(plots.plot_flow(settled_fit(table_of(script * 10, 8), labels)))
    boxes = [text.split()[-1] for text in texts if "%" not in text]
    assert boxes == ["start", "hello", "ask", "tell", "bye", "end"]
    assert [text for text in texts if text[0] in "AB"] == ["A 100%", "B 100%"] * 2
    assert sorted(filter(is_share, texts)) == ["100%"] * 4 + ["33%", "67%"]


def test_the_flow_keeps_main_moves_to_small_acts_and_pools_the_rest():
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=(50, 60))
    labels[:43, 0], labels[:43, 1], labels[:, 30], labels[:, 31] = 5, 6, 7, 8
    labels[::2, 40:43] = rng.integers(9, 13, size=(25, 3))
    words = np.array([*"abcde", "welcome", "offer", "more", "no", *"wxyz"])
    fit = settled_fit(table_of(words[labels.ravel()], 60), labels.ravel())
    texts = texts_of(draw_flow(fit, max_acts=5))
    assert (texts[0], texts[1], texts[2].split()[-1]) == ("start", "86%", "welcome")
    assert {"offer", "more", "no"} < {text.split()[-1] for text in texts}
    assert "4 other acts" in texts


def test_an_arrow_is_dashed_where_the_same_speaker_goes_on():
    table = table_of(["hello", "ask", "tell"] * 10, 3).assign(speaker=list("AAB") * 10)
    marks = draw_flow(settled_fit(table, [0, 1, 2] * 10)).marks
    assert [line.dashed for line in marks if isinstance(line, Line)] == [False, True, False, False]


def test_no_two_acts_of_a_tree_share_a_colour():
    fit = settled_fit(table_of([f"word{row % 40}" for row in range(800)]), np.arange(800) % 40)
    names = [mark for mark in draw_tree(fit).marks if isinstance(mark, Text) and mark.bold]
    colours = np.array([list(bytes.fromhex(name.colour[1:])) for name in names])
    assert len(names) == 40
    assert pdist(colours).min() > 20


def test_a_folded_tree_accounts_for_every_utterance():
    fit = fit_with_status("converged").cut(2)
    for leaves in (1, 3, 40):
        texts = texts_of(plots.plot_tree(fit, max_leaves=leaves))
        shares = [int(text[:-1]) for text in texts if text.endswith("%")]
        assert (len(shares), sum(shares)) == (min(leaves, 5), 100)


def test_the_table_against_labels_skips_unlabelled_rows():
    table = table_of(["a", "a", "a", "b", "b", "c"]).assign(act=["x", "y", "y", "y", "", ""])
    counts = plots.label_table(settled_fit(table, [0, 0, 0, 1, 1, 2]))
    assert counts.to_dict() == {"y": {0: 2, 1: 1}, "x": {0: 1, 1: 0}}


@pytest.mark.parametrize("name", ["plot_sizes", "plot_flow", "plot_labels"])
def test_dollar_signs_and_markup_stay_text(name):
    texts = texts_of(getattr(plots, name)(awkward_fit()))
    assert AWKWARD[2] in texts
    assert any(text.startswith("</script>") for text in texts)


@pytest.mark.parametrize("draw", [draw_flow, draw_tree])
def test_no_character_breaks_an_svg(draw):
    name = "a\x00\x08\x0b\uffff\ud800"
    table = table_of(["\x01 hello", "\x1b bye"] * 10).assign(speaker="\x02\ufffe")
    drawing, file = draw(settled_fit(table, [0, 1] * 10).rename({0: name})), io.BytesIO()
    drawing.figure().savefig(file, format="svg")
    assert ElementTree.fromstring(file.getvalue()).tag.endswith("svg")
    assert sorted(texts_of(drawing)) == sorted(texts_of(drawing.figure()))


def test_checks_have_a_panel_each(demo_fit):
    figure = plots.plot_checks(demo_fit, num_replicates=4)
    assert sum(text.startswith("p = ") for text in texts_of(figure)) == len(figure.axes) > 1


def test_what_cannot_be_drawn_is_refused_in_one_line():
    fit = fit_with_status("given")
    with pytest.raises(InputError, match="no reference labels"):
        plots.plot_labels(fit)
    with pytest.raises(InputError, match="cannot simulate"):
        plots.plot_checks(fit)
    with pytest.raises(InputError, match="choose from num_clusters"):
        plots.plot_traces(fit, ["clusters"])
