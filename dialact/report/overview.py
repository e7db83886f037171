"""How far to rely on the acts, in words for someone who has never heard of a chain."""

from typing import Literal

from dialact.pipeline.summary import counted
from dialact.pipeline.view import FitView
from dialact.plots.style import percent
from dialact.report.transcripts import DOUBTFUL

TRUST = {
    "good": "Reliable under this model",
    "caution": "Use with care",
    "poor": "Do not rely on this",
}

MAX_TREE_STATES = 500
"""A tree over more states is slow to build, and says little once it is folded to fit a page."""

MOSTLY_TAUGHT = 0.9
"""If this share of the rows takes a taught label, the discovered acts hardly matter."""

_SHRINKS = (
    "Mistakes shrink the differences between groups of dialogues, so audit some random rows "
    "before you compare."
)

_FAULTS = {
    "too_short": "The run was too short to tell whether these {noun}s would come out again.",
    "truncated": "The fit ran out of room, so there may be more {noun}s than it could hold.",
    "runaway": "Most of these {noun}s hold one or two utterances, so they are not kinds of thing.",
}

_GROUPINGS = {
    "reproducible": "Separate runs put {matched:.0%} of the utterances in the same {noun}, so the "
    "{noun}s are reproducible.",
    "outline": "Separate runs put {matched:.0%} of the utterances in the same {noun}, so the large "
    "{noun}s hold, and their edges may shift.",
    # One large group makes the matched share high by chance, so these do not quote it.
    "diffuse": "The corpus leaves the grouping open: many utterances could go either way.",
    "unstable": "Separate runs give different groupings, so this is one reading of several.",
    None: "This is a single run, so nothing shows that another would find the same {noun}s.",
}


def kind_of_run(fit: FitView) -> Literal["chains", "approximation", "starts"]:
    """Say what the method made: Markov chains, one approximation, or the best of some starts."""
    if fit.diagnosis.status == "given":
        return "starts"
    return "approximation" if fit.diagnosis.target == "approximation" else "chains"


def is_merged(fit: FitView) -> bool:
    """Tell whether states were merged into fewer acts."""
    return fit.grouping.num_acts < fit.num_states


def noun_of(fit: FitView) -> str:
    """Return what the groups of utterances are called."""
    return "act" if is_merged(fit) or fit.taught or fit.settings.model == "acts" else "cluster"


def verdict(fit: FitView) -> tuple[str, str]:
    """Return the tone and the words of the verdict. Taught labels stand on their own accuracy."""
    if fit.accuracy and fit.accuracy.coverage >= MOSTLY_TAUGHT:
        return "caution", "Taught by example"
    return fit.diagnosis.trust, TRUST[fit.diagnosis.trust]


def reliance(fit: FitView) -> list[str]:
    """Say whether the grouping would come out again, how sure it is, and what its number means."""
    diagnosis, noun, accuracy = fit.diagnosis, noun_of(fit), fit.accuracy
    first = [str(accuracy)] * bool(accuracy)
    if accuracy and accuracy.coverage >= MOSTLY_TAUGHT:
        return [*first, *_doubt(fit, noun), _SHRINKS]
    first += ["The run was stopped before its end."] * fit.interrupted
    if fault := _FAULTS.get(diagnosis.status):
        return [*first, fault.format(noun=noun), *diagnosis.advice]
    return [*first, _grouping(fit, noun), *_doubt(fit, noun), _number(fit, noun)]


def other_levels(fit: FitView) -> list[int]:
    """Return the other numbers of acts at which the tree is stable."""
    if fit.num_states > MAX_TREE_STATES or fit.settings.model != "acts":
        return []
    return [level for level in fit.levels if level != fit.grouping.num_acts]


def _grouping(fit: FitView, noun: str) -> str:
    diagnosis = fit.diagnosis
    matched = (diagnosis.acts or diagnosis.agreement).matched_across
    sentence = _GROUPINGS[diagnosis.grouping].format(noun=noun, matched=matched)
    if lagging := len(diagnosis.lagging):
        sentence += f" The result leaves out {counted(lagging, 'run')} that got stuck."
    if diagnosis.trust == "poor" and diagnosis.spread == "far":
        sentence += (
            " The runs are far apart on how much detail there is, so a longer fit may differ."
        )
    return sentence


def _doubt(fit: FitView, noun: str) -> list[str]:
    share = float((fit.confidence < DOUBTFUL).mean())
    return [f"For {percent(share)} of the utterances, the {noun} is in doubt."] * (share >= 0.05)


def _number(fit: FitView, noun: str) -> str:
    diagnosis, run = fit.diagnosis, kind_of_run(fit)
    if levels := other_levels(fit):
        numbers = " or ".join(map(str, levels))
        return f"Their number is a level of detail: this fit also divides well into {numbers} acts."
    if noun == "act":
        return "Their number is a level of detail: acts can be merged or split without a new fit."
    if run == "starts":
        return "Their number was given, not found."
    if run == "approximation":
        return "Their number comes from a quick approximation, which cannot say how sure it is."
    if diagnosis.approximate:
        low, high = diagnosis.approximate.interval
        return (
            f"Their number is probably from {low:,} to {high:,}, though that range is approximate."
        )
    low, high = diagnosis.interval or diagnosis.span
    if low == high:
        return "Their number never varied."
    if diagnosis.interval and diagnosis.trust == "good":
        return f"Their number is very likely from {low:,} to {high:,}."
    return f"Their number is rough: think of {low:,} to {high:,}."
