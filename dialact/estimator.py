"""`dialact.fit` as a scikit-learn estimator."""

# ruff: noqa: N803 (scikit-learn calls its input X)

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from dialact.features import Features
from dialact.fitting import fit
from dialact.models.errors import InputError
from dialact.pipeline.prediction import Prediction
from dialact.readers.options import ReadOptions


class DialogueActs(TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster utterances into dialogue acts. The rows of a dialogue must be in order.

    ``X`` is a DataFrame as `dialact.fit` takes it, a sequence of texts, or a matrix of counts
    such as `CountVectorizer` makes. ``groups`` names each row's dialogue where ``X`` does not;
    without it, the rows are one dialogue. ``y`` is ignored.

    Parameters
    ----------
    n_clusters
        Cut the act tree into this many acts, or into its states if they are fewer. For ``kmeans``
        it is the number of centroids. By default the model finds the number.
    model, method, features, chains, sweeps
        As for `dialact.fit`.
    options
        Any other keywords of `dialact.fit`, such as ``{"concentration": 1.0}``.
    random_state
        An integer gives the draws of that `seed`.
    n_jobs
        The number of threads. The default, and -1, is one for each core.

    Attributes
    ----------
    labels_, confidence_
        Each row's act, and the confidence in it.
    n_clusters_
        The number of acts.
    fit_
        The `dialact.Fit`, with its diagnostics and plots. Counts are in dialogue order there.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        model: Any = "acts",
        method: str = "gibbs",
        features: str | Features | None = None,
        chains: int | None = None,
        sweeps: int | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.model = model
        self.method = method
        self.features = features
        self.chains = chains
        self.sweeps = sweeps
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Find the acts."""
        data, rows, lengths = self._dialogues(X, groups, reset=True)
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        is_kmeans = self.model == "kmeans"
        options = {
            "method": self.method,
            "features": self.features,
            "chains": self.chains,
            "sweeps": self.sweeps,
            "seed": seed,
            "executor": None if self.n_jobs == -1 else self.n_jobs,
            "progress": False,
            "num_clusters": self.n_clusters if is_kmeans else None,
            **(self.options or {}),
        }
        found = fit(data, self.model, dialogue_lengths=lengths, **options)
        _check_one_act_a_row(len(found.corpus), rows)
        if self.n_clusters is not None and not is_kmeans:
            found = found.cut(min(self.n_clusters, found.num_states))
        self.fit_ = found
        self.labels_, self.confidence_ = self.fit_.labels[rows], self.fit_.confidence[rows]
        self.n_clusters_ = self.fit_.num_acts
        return self

    def predict(self, X: Any, groups: Any = None) -> Int[np.ndarray, " row"]:
        """Return the most probable act of each row of new dialogues."""
        prediction, rows = self._predict(X, groups)
        return np.asarray(prediction.labels[rows])

    def transform(self, X: Any, groups: Any = None) -> Float[np.ndarray, "row act+1"]:
        """Return each row's probability of each act and, last, of one that the fit has not seen."""
        prediction, rows = self._predict(X, groups)
        columns = np.column_stack([prediction.probabilities, prediction.unseen])
        return np.asarray(columns[rows], float)

    def fit_transform(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Float[np.ndarray, "row act+1"]:
        """Find the acts, and return what `transform` gives for the same dialogues."""
        self.fit(X, groups=groups)
        return self.transform(X, groups)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of `transform`."""
        check_is_fitted(self)
        return np.array([*(f"p({name})" for name in self.fit_.names), "p_unseen"], object)

    def _predict(self, source: Any, groups: Any) -> tuple[Prediction, Int[np.ndarray, " row"]]:
        check_is_fitted(self)
        data, rows, lengths = self._dialogues(source, groups, reset=False)
        reading = {field.name for field in fields(ReadOptions)}
        options = {name: value for name, value in (self.options or {}).items() if name in reading}
        prediction = self.fit_.predict(data, dialogue_lengths=lengths, **options)
        _check_one_act_a_row(len(prediction.corpus), rows)
        return prediction, rows

    def _dialogues(
        self, source: Any, groups: Any, *, reset: bool
    ) -> tuple[Any, Int[np.ndarray, " row"], list[int] | None]:
        """Return the data for dialact, where each row is in it, and any dialogue lengths."""
        check_consistent_length(source, groups)
        dialogues = (
            None if groups is None else pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
        )
        if (table := _text_table(source)) is not None:
            if dialogues is not None:
                table = table.assign(dialogue=dialogues)
            return table, np.arange(len(table)), None
        counts = validate_data(self, source, accept_sparse="csr", reset=reset)
        check_non_negative(counts, type(self).__name__)
        if dialogues is None:
            return counts, np.arange(counts.shape[0]), None
        order = np.argsort(dialogues, kind="stable")
        return counts[order], np.argsort(order), np.bincount(dialogues).tolist()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # "Categorical" is scikit-learn's word for input that must be whole numbers.
        tags.input_tags.categorical = tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags


def _text_table(source: Any) -> pd.DataFrame | None:
    """Return texts as a table, or None if the input is not text."""
    if isinstance(source, pd.DataFrame):
        has_text = any(
            infer_dtype(column.astype(object)) == "string" for _, column in source.items()
        )
        return source if has_text else None
    is_flat = (
        isinstance(source, list | tuple | pd.Series | np.ndarray)
        and getattr(source, "ndim", 1) == 1
    )
    if is_flat and infer_dtype(np.asarray(source, object)) == "string":
        return pd.DataFrame({"dialogue": 0, "text": list(source)})
    return None


def _check_one_act_a_row(num_utterances: int, rows: Int[np.ndarray, " row"]) -> None:
    if num_utterances != len(rows):
        raise InputError(
            f"X has {len(rows):,} rows, which were read as {num_utterances:,} utterances, and an "
            "estimator gives one act for each row. Drop rows without text, and split sentences "
            "beforehand; dialact.read says what it changes."
        )
