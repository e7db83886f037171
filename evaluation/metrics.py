"""Scores of a clustering against reference labels."""

import numpy as np
from jaxtyping import Int
from scipy import sparse

from dialact.models.errors import InputError

MISSING = -1
"""The reference label of an utterance that has none."""

SCORE_NAMES = {
    "purity": "Purity",
    "pairwise_precision": "Pairwise precision",
    "pairwise_recall": "Pairwise recall",
    "pairwise_f": "Pairwise F",
    "ami": "AMI",
    "v_measure": "V-measure",
    "ari": "ARI",
    "many_to_one": "Many-to-one accuracy",
}
"""The keys of `scores`, and how to print them."""


def contingency(
    labels: Int[np.ndarray, " utterance"], reference: Int[np.ndarray, " utterance"]
) -> sparse.csr_array:
    """Count the labelled utterances of each cluster (row) and act (column): |c_k ∩ d_j|."""
    known = reference != MISSING
    shape = (labels.max() + 1, reference.max() + 1)
    return sparse.csr_array((np.ones(known.sum(), int), (labels[known], reference[known])), shape)


def purity(table: sparse.csr_array) -> float:
    """Return the share of utterances in their cluster's commonest act: Σ_k max_j |c_k ∩ d_j| / N.

    This is also the accuracy of the best many-to-one map from clusters to acts.
    """
    return float(table.max(axis=1).sum() / table.sum())


def pairwise_scores(
    labels: Int[np.ndarray, " utterance"], reference: Int[np.ndarray, " utterance"]
) -> dict[str, float]:
    """Return precision, recall and F over pairs of utterances. A share of no pairs is 0."""
    from sklearn.metrics import pair_confusion_matrix

    (_, false_positive), (false_negative, true_positive) = pair_confusion_matrix(
        reference, labels
    ).tolist()
    return {
        "pairwise_precision": true_positive / max(true_positive + false_positive, 1),
        "pairwise_recall": true_positive / max(true_positive + false_negative, 1),
        "pairwise_f": 2
        * true_positive
        / max(2 * true_positive + false_positive + false_negative, 1),
    }


def scores(
    labels: Int[np.ndarray, " utterance"], reference: Int[np.ndarray, " utterance"]
) -> dict[str, float]:
    """Score clusters against reference acts, on the utterances that have one.

    Parameters
    ----------
    labels
        Each utterance's cluster. The ids may have gaps.
    reference
        Each utterance's act, counted from 0, or `MISSING`.

    Returns
    -------
    dict
        A value for each of `SCORE_NAMES`.
    """
    # Importing scikit-learn takes a second, which a fit without labels need not pay.
    from sklearn import metrics

    labels, reference = np.asarray(labels), np.asarray(reference)
    if labels.shape != reference.shape:
        raise InputError(f"There are {labels.size:,} assignments but {reference.size:,} labels.")
    known = reference != MISSING
    if not known.any():
        raise InputError("No utterance has a label to score against.")
    labels, reference = (
        np.unique(ids[known], return_inverse=True)[1] for ids in (labels, reference)
    )
    accuracy = purity(contingency(labels, reference))
    return {
        "purity": accuracy,
        **pairwise_scores(labels, reference),
        "ami": float(metrics.adjusted_mutual_info_score(reference, labels)),
        "v_measure": float(metrics.v_measure_score(reference, labels)),
        "ari": float(metrics.adjusted_rand_score(reference, labels)),
        "many_to_one": accuracy,
    }
