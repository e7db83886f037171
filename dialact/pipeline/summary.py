"""A fit's summary: the content of ``summary.json``, and the short account that a terminal shows."""

import platform
import textwrap
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from dialact.files import to_json
from dialact.pipeline.settings import VARIATIONAL
from dialact.pipeline.tagging import Accuracy
from dialact.pipeline.view import FitView
from dialact.terminal import plain, table

WIDTH = 100
LARGEST_SHOWN = 10


class Summary(dict[str, Any]):
    """The content of ``summary.json``. It prints as a short account."""

    def __repr__(self) -> str:
        paragraphs = [
            wrapped(_describe_run(self), *self["notes"]),
            wrapped(*_finding(self)),
            act_listing(self["acts"], LARGEST_SHOWN),
            wrapped(*([str(Accuracy(**self["accuracy"]))] if self["accuracy"] else [])),
            wrapped(*_scores(self)),
        ]
        return "\n\n".join(filter(None, paragraphs))


def summarise_fit(fit: FitView) -> Summary:
    """Gather a fit's settings, findings, diagnostics and scores as strict JSON values."""
    data, diagnosis = fit.data, fit.diagnosis
    model = fit.settings.build_model(data.num_utterances) if fit.model is None else fit.model
    trace, approximate, components = fit.draws.trace, diagnosis.approximate, diagnosis.components
    stopping = {name: trace[name][:, -1] for name in ("num_moves", "stopped") if name in trace}
    summary: dict[str, Any] = {
        "num_acts": fit.num_acts,
        "num_states": fit.num_states,
        "num_taught_labels": len(fit.tagging.names) if fit.tagging else 0,
        "num_clusters": {
            "counts": diagnosis.unit,
            "median": diagnosis.median,
            "interval": diagnosis.interval,
            "approximate_interval": approximate and approximate.interval,
            "approximate_error": approximate and approximate.error,
            "span": diagnosis.span,
            "rhat": diagnosis.rhat,
            "ess": diagnosis.ess,
            "text": diagnosis.count,
        },
        "num_components": components
        and {"median": components[0], "interval": diagnosis.interval and components[1:]},
        "scores": fit.scores,
        "accuracy": fit.accuracy and fit.accuracy._asdict(),
        "notes": fit.notes,
        "corpus": {
            "utterances": data.num_utterances,
            "dialogues": data.num_dialogues,
            "words": data.num_words,
            "tokens": len(data.tokens),
            "label_column": fit.corpus.label_column,
            "labelled": 0 if fit.reference is None else (fit.reference >= 0).sum(),
            "pinned": fit.problem.is_taught.sum(),
        },
        "settings": {
            **{name: value for name, value in vars(fit.settings).items() if name != "own_model"},
            "prior": {name: getattr(model, name) for name in model.keywords()},
            "features": fit.encoder and asdict(fit.encoder.features),
        },
        "run": {
            "sweeps_drawn": fit.draws.trace["num_clusters"].shape[1],
            "warmup": fit.draws.num_warmup,
            "interrupted": fit.interrupted,
            "truncation": fit.truncation,
            **stopping,
            **fit.solution.inference.details,
        },
        "diagnostics": diagnosis.to_dict(),
        "credible_ball": fit.partition.ball._asdict(),
        "acts": [act.to_dict() for act in fit.acts],
        "versions": {
            **{name: version(name) for name in ("dialact", "jax", "numpy")},
            "python": platform.python_version(),
        },
    }
    return Summary(to_json(summary))


def act_listing(acts: list[dict[str, Any]], limit: int | None = None) -> str:
    """Tabulate the largest acts, each with typical utterances."""
    shown = acts[:limit]
    rows = [["act", "name", "share", "typical utterances"]]
    for act in shown:
        name = plain(act["name"], 30)
        if act["name"] == str(act["number"]):
            name = plain(f"≈ {act['suggestion']}", 30) if act["suggestion"] else ""
        typical = " | ".join(plain(text, 36) for text in act["typical"][:2])
        rows.append([str(act["number"]), name, f"{act['share']:.1%}", typical])
    if any(act["name"].isdecimal() and act["name"] != str(act["number"]) for act in acts):
        # Teaching has moved the acts, and they now go by name alone.
        named = (
            [plain(act["name"], 30), *row[2:]] for act, row in zip(shown, rows[1:], strict=True)
        )
        rows = [["act", *rows[0][2:]], *named]
    elif not any(row[1] for row in rows[1:]):
        rows = [[row[0], *row[2:]] for row in rows]
    rest = acts[len(shown) :]
    more = f"\nand {len(rest):,} more, with {sum(act['share'] for act in rest):.1%}" if rest else ""
    return table(rows) + more


def _describe_run(summary: Summary) -> str:
    corpus, settings, run = summary["corpus"], summary["settings"], summary["run"]
    chains = summary["diagnostics"]["num_chains"]
    if settings["model"] == "kmeans":
        effort = f"best of {counted(chains, 'start')}"
    elif settings["method"] in VARIATIONAL:
        effort = f"{settings['method']}, truncated at {run['truncation']}"
    else:
        effort = f"{counted(chains, 'chain')} of {counted(run['sweeps_drawn'], 'sweep')}"
        if run["truncation"]:
            effort += f", blocked, truncated at {run['truncation']}"
        if all(run.get("stopped", [False])):
            effort += f", all stopped by their rule within {int(max(run['num_moves'])):,} moves"
    pinned = f", {corpus['pinned']:,} of them taught," if corpus["pinned"] else ""
    return (
        f"{counted(corpus['utterances'], 'utterance')}{pinned} in "
        f"{counted(corpus['dialogues'], 'dialogue')}. Model {settings['model']}: {effort}."
    )


def _finding(summary: Summary) -> list[str]:
    verdict, acts, states = summary["diagnostics"], summary["num_acts"], summary["num_states"]
    found = counted(acts, "cluster")
    if verdict["unit"] == "states":
        found = f"{counted(acts, 'act')}, made from {counted(states, 'state')}"
    if taught := summary["num_taught_labels"]:
        rest = f", and {acts - taught:,} that no label took" if acts > taught else ""
        found = f"{counted(acts, 'act')}: {taught:,} taught{rest}"
    # The report always explains. Here that is kept for when the result should not be used.
    why = verdict["explanation"] if verdict["trust"] == "poor" else []
    advice = [f"Next: {' '.join(verdict['advice'])}"] if verdict["advice"] else []
    return [
        f"Found {found}.",
        f"Across the draws: {summary['num_clusters']['text']}.",
        " ".join([f"{verdict['headline']}.", *why]),
        *verdict["caveats"],
        *advice,
    ]


def _scores(summary: Summary) -> list[str]:
    if (scores := summary["scores"]) is None:
        return []
    corpus = summary["corpus"]
    return [
        f"Against {counted(corpus['labelled'], 'label')} in '{corpus['label_column']}': purity "
        f"{scores['purity']:.3f}, pairwise F {scores['pairwise_f']:.3f}, AMI {scores['ami']:.3f}."
    ]


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, in the plural if need be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def wrapped(*lines: str) -> str:
    """Return each line as a paragraph of the summary's width, safe for a terminal."""
    return "\n".join(textwrap.fill(plain(line), WIDTH, break_on_hyphens=False) for line in lines)
