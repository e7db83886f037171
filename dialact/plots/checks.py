"""Posterior predictive checks."""

from dialact.models.errors import InputError
from dialact.pipeline.view import FitView
from dialact.plots.canvas import Plot, note, panels
from dialact.plots.style import RULE, act_colour


def plot_checks(fit: FitView, num_replicates: int = 100, seed: int = 0) -> Plot:
    """Draw each statistic of the corpus (line) against corpora simulated from the fit (bars)."""
    from dialact.evaluation.checks.replicates import predictive_checks

    if fit.model is None:
        raise InputError(f"The model {fit.settings.model} cannot simulate a corpus to check.")
    checks = predictive_checks(
        fit.model, fit.problem.data, fit.solution.draws, num_replicates=num_replicates, seed=seed
    )
    titles = [check.name.replace("_", " ").capitalize() for check in checks]
    figure, column = panels(
        titles, "in the corpus (line) and in simulations (bars)", 0.5, shared=False
    )
    colour = act_colour(1)
    for axes, check in zip(column, checks, strict=True):
        axes.hist(check.replicated, 15, color=RULE, ec=RULE)
        axes.axvspan(check.observed.min(), check.observed.max(), color=colour, alpha=0.15, lw=0)
        axes.axvline(check.observed.mean(), color=colour)
        axes.set_yticks([])
        axes.use_sticky_edges = False
        axes.set_ylim(0)
        note(axes, f"p = {check.p_value:.2f}")
    return figure
