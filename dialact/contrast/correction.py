"""Shares of a person's labels, from a model's probabilities and a random sample of those labels.

This is prediction-powered inference with power tuning (Angelopoulos et al. 2023): a share is the
mean prediction over all of a group's rows, plus the mean error over its audited ones. That holds
however poor the model is, and a better model only narrows the interval.
"""

import numpy as np
from jaxtyping import Bool, Float, Int

from dialact.contrast.estimates import Cells, Estimates, jackknife, one_hot

UNLABELLED = -1

PENALTIES = (0.3, 1, 3, 10, 30, 1e9)
"""Of the ridge regression. With the last, the model is ignored and the audit stands alone."""


def corrected(
    dialogues: Int[np.ndarray, " row"],
    groups: Int[np.ndarray, " row"],
    predictions: Float[np.ndarray, "row label"],
    labels: Int[np.ndarray, " row"],
    known: Bool[np.ndarray, " row"],
) -> Estimates:
    """Estimate each group's share of each label.

    Parameters
    ----------
    labels
        The person's label, or `UNLABELLED`.
    known
        The labelled rows that were not drawn at random. Each stands for itself alone.
    """
    num_groups, audited = int(groups.max()) + 1, (labels != UNLABELLED) & ~known
    truth, values = np.eye(predictions.shape[1]), predictions.astype(float)
    audit_variances = np.zeros((num_groups, len(truth)))
    steps = 1 / np.bincount(groups)[:, None]
    for group in np.unique(groups[audited]):
        free, drawn = (np.flatnonzero(chosen & (groups == group)) for chosen in (~known, audited))
        answers = truth[labels[drawn]]
        values[free] *= power_tuning(answers, values[drawn], values[free])
        values[free] += (answers - values[drawn]).mean(axis=0)
        # With each error weighted up to the rows that it stands for, a dialogue's total varies both
        # as the dialogues do and as the audit does, so one jackknife allows for both.
        errors, weight = answers - values[drawn], len(free) / len(drawn)
        values[drawn] += weight * errors
        squares = np.square(errors).sum(axis=0) * len(drawn) / max(len(drawn) - 2, 1)
        audit_variances[group] = squares * weight * (weight - 1) * steps[group] ** 2
        steps[group] *= weight
    values[known] = truth[labels[known]]
    cells = Cells.of(dialogues, groups, values, num_groups)
    shares, variances, freedom, correlations = jackknife(cells)
    shares = np.maximum(shares, 0)
    shares /= shares.sum(axis=1, keepdims=True)

    # A few dialogues can hide the audit's own variance by chance, so that is the least allowed.
    spread = shares * (1 - shares)
    between = np.maximum(variances - audit_variances, spread / np.bincount(groups)[:, None])
    variances = between + audit_variances
    # One imagined error keeps an audit that found none from claiming that there are none.
    sizes = (spread + steps) / (variances + steps**2) * (freedom > 0)[:, None]
    # Satterthwaite: the audit's part of the variance is known from many rows, not a few dialogues.
    part = between / (variances + 1e-300)
    counts = np.maximum(np.bincount(groups[audited], minlength=num_groups) - 2, 1)
    doubts = part**2 / np.maximum(freedom, 1)[:, None] + (1 - part) ** 2 / counts[:, None]
    return Estimates(shares, sizes, 1 / doubts, correlations)


def power_tuning(
    answers: Float[np.ndarray, "audited label"],
    predicted: Float[np.ndarray, "audited label"],
    everywhere: Float[np.ndarray, "row label"],
) -> Float[np.ndarray, " label"]:
    """Return the weight of the predictions that leaves least variance: cov(y, f) / var(f).

    It is 0 for a label that the model cannot find in this group, so the audit then stands alone.
    """
    covariance = ((answers - answers.mean(axis=0)) * predicted).mean(axis=0)
    return np.asarray(np.clip(covariance / (everywhere.var(axis=0) + 1e-12), 0, 1))


def predicted_labels(
    features: Float[np.ndarray, "row act"],
    groups: Int[np.ndarray, " row"],
    audited: Int[np.ndarray, " audited"],
    answers: Float[np.ndarray, "audited label"],
) -> Float[np.ndarray, "row label"]:
    """Predict the person's labels from the acts' probabilities, so the two need not share names.

    It is a ridge regression with an intercept for each group. An audited row is predicted without
    its own answer, so that its error is as large as any other row's would be.
    """
    members = one_hot(groups[audited], int(groups.max()) + 1)
    counts = np.maximum(members.sum(axis=0), 2)[:, None]
    centres, means = members.T @ features[audited] / counts, members.T @ answers / counts
    x, y = features[audited] - members @ centres, answers - members @ means
    left, singular, right = np.linalg.svd(x, full_matrices=False)

    def left_out_errors(penalty: float) -> Float[np.ndarray, "audited label"]:
        kept = singular**2 / (singular**2 + penalty)
        leverages = members @ (1 / counts) + left**2 @ kept[:, None]
        return np.asarray((y - left * kept @ (left.T @ y)) / (1 - leverages))

    penalty = min(PENALTIES, key=lambda penalty: np.square(left_out_errors(penalty)).sum())
    slopes = right.T * (singular / (singular**2 + penalty)) @ (left.T @ y)
    predictions = features @ slopes + (means - centres @ slopes)[groups]
    predictions[audited] = answers - left_out_errors(penalty)
    return np.asarray(predictions)
