import io
from xml.etree import ElementTree

import numpy as np
import pytest
from made_up_draws import CASES
from made_up_fits import AWKWARD, awkward_fit, fit_with_status, settled_fit, table_of

from dialact import plots
from dialact.models.errors import InputError


def texts_of(figure):
    """The figure's texts from the top down, once it has been drawn."""
    nodes = ElementTree.fromstring(figure.to_svg()).findall(".//{*}text")
    return [node.text for node in sorted(nodes, key=lambda node: float(node.get("y", 0)))]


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
    drawn = [line.get_ydata() for line in traces.axes[0].lines]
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
    assert sorted(text for text in texts if "%" in text) == ["100%"] * 4 + ["33%", "67%"]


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
