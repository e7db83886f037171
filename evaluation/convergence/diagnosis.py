"""A verdict together with its words: what `Fit.diagnosis` gives."""

from dataclasses import asdict
from typing import Any

from dialact.evaluation.convergence import wording
from dialact.evaluation.convergence.verdict import Verdict, judge
from dialact.inference.draws import Draws
from dialact.models.catalogue import Model


class Diagnosis(Verdict):
    """A `Verdict` that can say what it means. Print it for the verdict in words."""

    @property
    def count(self) -> str:
        """The number of clusters with its uncertainty, in one line."""
        return wording.count(self)

    @property
    def headline(self) -> str:
        """The verdict in a few words."""
        return wording.headline(self)

    @property
    def explanation(self) -> tuple[str, ...]:
        """What can be said of the number, and of the grouping."""
        return wording.explanation(self)

    @property
    def caveats(self) -> tuple[str, ...]:
        """What to bear in mind however well the chains agree."""
        return wording.caveats(self)

    @property
    def advice(self) -> tuple[str, ...]:
        """What to do next."""
        return wording.advice(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and its evidence as plain values."""
        verdict = ("trust", "headline", "explanation", "caveats", "advice", "unit", "rhat", "ess")
        return {name: getattr(self, name) for name in verdict} | asdict(self)

    def __repr__(self) -> str:
        advice = [f"Next: {' '.join(self.advice)}"] if self.advice else []
        return "\n".join([f"{self.headline}.", *self.explanation, *self.caveats, *advice])


def diagnose(draws: Draws, model: Model | None, **options: Any) -> Diagnosis:
    """Judge a run, with the options of `judge`."""
    return Diagnosis(**vars(judge(draws, model, **options)))
