"""From a method's draws of the whole corpus to the states and confidence of its wanted side."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from dialact.evaluation.partitions import confidence
from dialact.pipeline.grouping import Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.solution import Solution


def solution_of_side(problem: Problem, inference: Inference) -> Solution:
    """Sum up the draws of the utterances whose acts are wanted."""
    if not problem.speakers:
        return Solution.of(problem, inference)
    side = problem.side
    alone = replace(problem, corpus=side.corpus, data=side.data, speakers=())
    solution = Solution.of(alone, Inference(variational=side.draws(inference.draws())))
    return replace(solution, inference=inference)


def agreement_of(
    problem: Problem, solution: Solution, grouping: Grouping
) -> Float[np.ndarray, " utterance"]:
    """Return the share of the draws that agree with each utterance's act, in input order."""
    shares, states, side = solution.partition.confidence, solution.partition.labels, problem.side
    if grouping.num_acts < len(grouping.act_of_state):
        shares = confidence(
            side.draws(solution.draws).leading_partitions, grouping.act_of_state[states]
        )
    return side.corpus.in_input_order(shares)
