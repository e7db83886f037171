"""Time dynamax and hmmlearn on the counts in a file. Run by hmm.py, in the peers' environment.

Their own multinomial emissions are dense, so they are also given a sparse product for that step.
dynamax gets the corpus as one sequence, which spares it padding to the longest dialogue.
"""

import json
import sys
import time

import jax
import numpy as np
from dynamax.hidden_markov_model import MultinomialHMM, hmm_posterior_sample, hmm_smoother
from hmmlearn.base import BaseHMM
from scipy import sparse


def seconds(work, repeats):
    jax.block_until_ready(work())
    times = []
    for _ in range(repeats):
        start = time.process_time()
        jax.block_until_ready(work())
        times.append(time.process_time() - start)
    return float(np.median(times))


def normalised(counts):
    return (counts + 0.1) / (counts + 0.1).sum(axis=-1, keepdims=True)


def dynamax_work(counts, words, transitions):
    key, start = jax.random.key(0), transitions[0]
    sample, smooth = jax.jit(hmm_posterior_sample), jax.jit(hmm_smoother)
    model = MultinomialHMM(len(words), 1, counts.shape[1], num_trials=1)
    parameters, _ = model.initialize(key, emission_probs=words[:, None])
    dense = jax.device_put(counts.toarray())

    @jax.jit
    def own_likelihoods(emissions, dense):
        def one(row):
            return model.emission_component._compute_conditional_logliks(emissions, row[None, None])

        return jax.lax.map(one, dense, batch_size=16)[:, 0]

    def iteration():
        posterior = smooth(start, transitions, counts @ np.log(words.T))
        new_words = (counts.T @ np.asarray(posterior.smoothed_probs)).T
        return normalised(new_words), normalised(np.asarray(posterior.trans_probs))

    return {
        "dynamax_own": lambda: sample(
            key, start, transitions, own_likelihoods(parameters.emissions, dense)
        ),
        "dynamax_sparse": lambda: sample(key, start, transitions, counts @ np.log(words.T)),
        "dynamax_em": iteration,
    }


def hmmlearn_iteration(counts, lengths, words, transitions):
    class SparseHMM(BaseHMM):
        """Observations are row numbers, into likelihoods that one product gives for all."""

        def _get_n_fit_scalars_per_param(self):
            return {"s": self.n_components - 1, "t": self.n_components * (self.n_components - 1)}

        def _compute_likelihood(self, rows):
            return self.likelihoods[rows[:, 0]]

        def _accumulate_sufficient_statistics(self, stats, rows, lattice, posteriors, *lattices):
            super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, *lattices)
            self.posteriors[rows[:, 0]] = posteriors

    model = SparseHMM(len(words), n_iter=1, init_params="", params="st", implementation="scaling")
    model.posteriors = np.empty((counts.shape[0], len(words)))

    def iteration():
        logs = counts @ np.log(words.T)
        model.likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True), dtype=float)
        model.transmat_ = normalised(transitions.astype(float))
        model.startprob_ = model.transmat_[0]
        model.fit(np.arange(len(logs))[:, None], lengths)
        return normalised((counts.T @ model.posteriors).T)

    return iteration


def main():
    saved, repeats = np.load(sys.argv[1]), int(sys.argv[2])
    counts = sparse.csr_array((saved["data"].astype(np.float32), saved["indices"], saved["indptr"]))
    words = normalised(saved["words"][: counts.shape[1]].T).astype(np.float32, order="C")
    transitions = normalised(saved["transitions"]).astype(np.float32)
    work = dynamax_work(counts, words, transitions)
    work["hmmlearn_em"] = hmmlearn_iteration(counts, saved["lengths"], words, transitions)
    print(json.dumps({name: seconds(call, repeats) for name, call in work.items()}))


if __name__ == "__main__":
    main()
