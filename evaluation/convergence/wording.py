"""A verdict in plain words."""

from dialact.evaluation.convergence.diagnostics import MIN_DRAWS
from dialact.evaluation.convergence.verdict import OUTLINE, Verdict

NEAR_RHAT = 1.5
"""Chains that disagree by less than this overlap widely, and may only be short."""

_HEADLINES = {
    "given": "The number of {unit} was given, not inferred",
    "truncated": "The truncation cuts the answer short",
    "runaway": "The iHMM rule ran away into tiny {unit}",
    "variational": "A variational approximation, not a converged posterior",
    "too_short": "The run is too short to judge",
    "single_chain": "One chain cannot show convergence",
    "approximate": "The number of {unit} is known approximately, though the chains have not mixed",
    "stuck": "Each chain is stuck at its own number of {unit}",
    "disagree": "The chains disagree on the number of {unit}",
    "modes": "The chains agree on the number of {unit}, but have not fully mixed",
    "constant": "Every chain found the same number of {unit}",
    "imprecise": "The chains agree on the number of {unit}, from few effective draws",
    "converged": "The chains agree on the number of {unit}",
}

_NUMBERS = {
    "given": "K-means makes as many {unit} as it is asked for, so it says nothing of how many "
    "there are.",
    "truncated": "The fit presses against its truncation of {d.truncation}, so the data may hold "
    "more {unit} than the {d.median} found.",
    "runaway": "Most of its {unit} hold one or two utterances. The paper's rule lets "
    "a new table reach the next utterance for free, so short utterances sit alone. Their number "
    "is not a count of acts.",
    "variational": "Draws from the fitted approximation have {span} {unit}. They describe one "
    "local optimum and understate the uncertainty, so there is no posterior interval, R-hat or "
    "ESS.",
    "too_short": "The checks need {min_draws} draws a chain, made after its warm-up has ended. "
    "The {span} {unit} seen so far may owe more to the start than to the data.",
    "single_chain": "It visited {span} {unit}. A chain that is stuck looks just like one that "
    "has converged, so this is not a posterior interval.",
    "approximate": "The chains keep to modes of their own, around {medians} {unit}. Pooled, they "
    "give {pooled}, and gave much the same at half their length. Modes are weighed by how often "
    "a chain ends in them, so this is not an exact posterior interval.",
    "stuck": "The chains stay at {medians} {unit} and never move. The answer depends on the "
    "start, so there is no posterior interval.",
    "disagree": "The chains centre on {medians} {unit}, with R-hat {rhat} where 1.05 or less "
    "would show agreement. Read that as a rough range: it is not a posterior interval.",
    "modes": "The chains find {span} {unit}, but differ in {disputed}. They have not explored the "
    "same partitions, so there is no posterior interval.",
    "constant": "All {d.num_chains} chains stay at {d.median} in every draw after the warm-up, "
    "and agree on everything else that was traced. R-hat and ESS are undefined for a constant.",
    "imprecise": "{estimate}. R-hat is {rhat}, but with {ess} effective draws the ends of that "
    "range are rough.",
    "converged": "{estimate}, with R-hat {rhat} and {ess} effective draws.",
}

_GROUPINGS = {
    "reproducible": "The grouping is reproducible",
    "outline": "The grouping holds in outline",
    "diffuse": "The data leave the grouping uncertain",
    "unstable": "The grouping is unstable",
}

_QUANTITIES = {
    "num_clusters": "number of {unit}",
    "num_components": "number of components",
    "num_clusters_95": "{unit} that cover 95%",
    "num_clusters_99": "{unit} that cover 99%",
    "entropy": "entropy of the sizes",
    "log_joint": "log joint",
}


def quantity_name(name: str, unit: str) -> str:
    """Return the name of a trace in words."""
    plain = name.replace("smoothing_", "smoothing of view ").replace("_", " ")
    return _QUANTITIES.get(name, plain).format(unit=unit)


def count(d: Verdict) -> str:
    """State the number of clusters, as an interval only where it is a posterior one."""
    checks = "" if d.rhat is None or d.ess is None else f"; R-hat {d.rhat:.2f}, ESS {d.ess:,.0f}"
    unit = d.unit.removesuffix("s") if d.span == (1, 1) else d.unit
    if d.approximate:
        return f"about {d.median:,} {unit} (approximate interval {_pooled(d)}{checks})"
    if d.interval is None:
        return f"{_range(*d.span)} {unit} (no posterior interval{checks})"
    low, high = d.interval
    return f"{d.median:,} {unit} (95% {_posterior(d)} interval {low:,} to {high:,}{checks})"


def headline(d: Verdict) -> str:
    """Give the verdict in a few words. Where chains disagree, say by how much."""
    if d.status in ("disagree", "stuck"):
        if d.spread == "far":
            return f"The chains are far apart on the number of {d.unit}"
        roughly = d.spread == "close"
        if d.grouping in ("reproducible", "outline"):
            agree = "agree" if d.grouping == "reproducible" else "broadly agree"
            number = "and come close" if roughly else "but not"
            return f"The chains {agree} on the grouping, {number} on the number of {d.unit}"
        if roughly:
            return f"The chains come close on the number of {d.unit}, but not on the grouping"
    return _HEADLINES[d.status].format(unit=d.unit)


def explanation(d: Verdict) -> tuple[str, ...]:
    """Say what can be trusted of the number of clusters, of the acts and of the grouping."""
    if d.interval is None:
        estimate = f"The chains visit {_range(*d.span)} {d.unit}, with a median of {d.median:,}"
    else:
        estimate = (
            f"The median is {d.median:,}, and the 95% {_posterior(d)} interval is "
            f"{d.interval[0]:,} to {d.interval[1]:,}"
        )
    number = _NUMBERS[d.status].format(
        d=d,
        unit=d.unit,
        estimate=estimate,
        span=_range(*d.span),
        medians=_values(d.chain_medians),
        rhat=f"{d.rhat or 0:.2f}",
        ess=f"{d.ess or 0:,.0f}",
        disputed=_listed([f"the {quantity_name(name, d.unit)}" for name in d.disputed[:3]]),
        min_draws=MIN_DRAWS,
        pooled=_pooled(d),
    )
    if d.status in ("runaway", "too_short"):
        return (number,)
    if d.status in ("given", "truncated", "variational", "single_chain"):
        return tuple(filter(None, [number, _grouping(d), _acts(d)]))
    return tuple(filter(None, [_grouping(d), _acts(d), number, _components(d)]))


def _pooled(d: Verdict) -> str:
    if d.approximate is None:
        return ""
    ends = zip(d.approximate.interval, d.approximate.error, strict=True)
    return " to ".join(f"{end:,} ± {error:.1f}" for end, error in ends)


def _components(d: Verdict) -> str:
    if d.components is None:
        return ""
    median, low, high = d.components
    kind = f"95% {_posterior(d)} interval" if d.interval else "95% of the draws"
    return (
        f"With those that no utterance uses, there are about {median:,} components ({kind}: "
        f"{_range(low, high)})."
    )


def _grouping(d: Verdict) -> str:
    if d.grouping is None:
        return ""
    runs = "starts" if d.status == "given" else "independent runs (chains)"
    matched = (d.acts or d.agreement).matched_across
    sentence = (
        f"{_GROUPINGS[d.grouping]}: two {runs} put {matched:.0%} of the utterances in matching "
        f"{'acts' if d.acts else 'clusters'}"
    )
    if d.grouping in ("diffuse", "unstable") and (matched or 0) > OUTLINE + 0.1:
        return f"{sentence}, but one large group would bring about much of that by chance."
    within = d.agreement.matched_within
    if d.acts or within is None or d.status == "given":
        return f"{sentence}."
    return f"{sentence}, and two draws from one chain {within:.0%}."


def _acts(d: Verdict) -> str:
    if d.acts is None:
        return ""
    sentence = (
        "Acts are made by merging the model's finer states, so their number is a cut of the act "
        "tree and has no posterior."
    )
    if len(d.acts.by_chain) == 1:
        return sentence
    runs = "starts" if d.status in ("given", "variational") else "chains"
    return f"{sentence} Taken one at a time, the {runs} suggest {_values(d.acts.by_chain)} acts."


def caveats(d: Verdict) -> tuple[str, ...]:
    """List what holds however well the chains agree."""
    sentences = []
    if d.interrupted:
        sentences.append("The run was interrupted: this rests on the sweeps that were finished.")
    if d.lagging:
        chains = f"{'Chain' if len(d.lagging) == 1 else 'Chains'} {_listed([*map(str, d.lagging)])}"
        sentences.append(
            f"{chains} stayed far behind the others in log joint. Such a chain counts in R-hat, "
            "but not in the summary of the grouping."
        )
    if d.target == "rule" and d.status != "given":
        sentences.append(
            "The paper's rule has no exact posterior: its draws show how the rule behaves, not "
            "how probable each number is."
        )
    if d.target == "tempered":
        sentences.append(
            "The posterior is tempered: the evidence of the words is discounted on purpose, to "
            f"favour broad {d.unit} over fine ones."
        )
    return tuple(sentences)


def advice(d: Verdict) -> tuple[str, ...]:
    """Say what to do next."""
    if d.status in ("stuck", "disagree", "modes"):
        return _advice_on_disagreement(d)
    if d.status in ("converged", "constant") and d.grouping != "reproducible":
        return ("Many utterances could go either way, so check the confidence of those you use.",)
    return {
        "given": ("To infer the number, use the default model, acts.",),
        "truncated": (f"Fit again with a truncation of {2 * (d.truncation or 0)} or more.",),
        "runaway": ("Use hdp-hmm, the exact form of this model, or the default, acts.",),
        "variational": ("For the uncertainty in the number, fit again with the method gibbs.",),
        "too_short": (
            "Resume the run." if d.interrupted else "Run more sweeps: 200 is a fair start.",
        ),
        "approximate": ("Quote the interval as approximate, with its Monte Carlo error.",),
        "single_chain": ("Fit again with four chains.",),
        "imprecise": ("Run three times as many sweeps to steady the range.",),
    }.get(d.status, ())


def _advice_on_disagreement(d: Verdict) -> tuple[str, ...]:
    subject = "acts" if d.acts else "clusters"
    if d.grouping == "unstable":
        use = (
            f"Treat the {subject} as one reading of several, and keep to those of high confidence."
        )
    else:
        use = f"Use the {subject} of high confidence, and quote their number as approximate."
    longer = "Run more sweeps." if d.target == "rule" else "Fit again with --until-converged 5."
    if d.drifting:
        return use, f"The chains are still drifting. {longer}"
    if not any(quantity.disagrees(NEAR_RHAT) for quantity in d.quantities.values()):
        return use, f"The chains are close, so more time may settle it. {longer}"
    return use, f"The chains have levelled off apart, so an exact interval may take long. {longer}"


def _posterior(d: Verdict) -> str:
    return "tempered posterior" if d.target == "tempered" else "posterior"


def _range(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _values(numbers: tuple[int, ...]) -> str:
    """List a few numbers, and give the range of many."""
    if len(numbers) > 4 or len(set(numbers)) < len(numbers):
        return _range(min(numbers), max(numbers))
    return _listed([str(number) for number in sorted(numbers)])


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
