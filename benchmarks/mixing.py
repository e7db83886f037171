"""How well the number of clusters mixes, with and without split-merge and under NumPyro's samplers.

Collapsed Gibbs runs with the default chains, length and features of `dialact.fit`. Seconds are
processor time for all chains, with the warm-up and without compilation. Where chains disagree, the
ESS falls to about the number of chains, and says only that they have not mixed.

NumPyro's samplers run as many chains on the declared truncated program, for a fixed time of which
the first half adapts. With too few draws for an ESS, they are credited with an upper bound: that
every draw after the warm-up is independent. They leave out `acts`, whose program is tempered in
another way than its collapsed sampler.

- NUTS has the clusters summed out, and they are drawn afterwards at no charge. Its trees are cut
  short, since one of full depth can outlast the whole budget. That raises its upper bound.
- DiscreteHMCGibbs proposes one other cluster for each utterance, since its exact conditional
  costs a pass over the corpus for every cluster of every utterance. It needs a site that it can
  enumerate, so it cannot run the HDP-HMM.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import jax
import numpy as np
from numpyro.infer import NUTS, DiscreteHMCGibbs
from numpyro.infer.hmc import HMCState

import dialact
from dialact.evaluation.convergence.diagnostics import MIN_DRAWS, assess
from dialact.evaluation.convergence.verdict import MAX_RHAT
from dialact.features import Features, learn_encoder
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.decoding import parameters_of
from dialact.inference.driver import run_chains
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.target import TruncatedModel
from dialact.models import programs
from dialact.pipeline.settings import Settings, default_features

MODEL_NAMES = ("dpmm", "hdp-hmm", "acts")
STOCK = {"dpmm": ("NUTS", "DiscreteHMCGibbs"), "hdp-hmm": ("NUTS",), "acts": ()}
NUM_WARMUP = 150
"""The plan of NumPyro's adaptation, which ends early if half the time is gone."""


def collapsed(settings, data, split_merge):
    """Return the draws of the number of clusters, how many were made in all, and the seconds."""
    model, annealing = settings.build_model(data.num_utterances), settings.sweeps // 3
    kernel = CollapsedGibbs(model, data, split_merge, annealing=annealing)
    run = partial(run_chains, kernel, num_chains=settings.chains, seed=settings.seed)
    run(num_sweeps=10)
    began = time.process_time()
    draws = run(num_sweeps=settings.sweeps)
    counts = draws.trace["num_clusters"]
    return counts[:, draws.num_warmup :], counts.size, time.process_time() - began


def stock(settings, data, sampler, args):
    """Return the same as `collapsed`, advancing the chains in turn until the time is up."""
    model, marginal = settings.build_model(data.num_utterances), sampler == "NUTS"
    declared = programs.hdp_hmm if model.sequential else programs.dpmm
    program = partial(declared, data, model, args.truncation, marginal=marginal)
    kernel = NUTS(program, max_tree_depth=args.tree_depth)
    kernel = kernel if marginal else DiscreteHMCGibbs(kernel, random_walk=True)
    keys = jax.random.split(jax.random.key(settings.seed), settings.chains)
    states = [kernel.init(key, NUM_WARMUP, None, (), {}) for key in keys]
    step = jax.jit(lambda state: kernel.sample(state, (), {})).lower(states[0]).compile()
    constrain = jax.jit(kernel.postprocess_fn((), {}))
    target, rng = TruncatedModel(model, data, args.truncation), np.random.default_rng(settings.seed)

    def num_clusters(state):
        if not marginal:
            return len(np.unique(state.z["clusters"]))
        parameters = parameters_of(data, jax.device_get(constrain(state.z)))
        return len(np.unique(target.sharded.sample(rng, parameters)))

    counts, seconds, num_warmup = [], 0.0, 0
    while seconds < args.budget:
        if seconds < args.budget / 2:
            num_warmup += 1
        else:
            states = [adapted(state) for state in states]
        began = time.process_time()
        states = jax.block_until_ready([step(state) for state in states])
        seconds += time.process_time() - began
        counts.append([num_clusters(state) for state in states])
    counts = np.array(counts, float).T
    return counts[:, min(num_warmup, counts.shape[1] - 1) :], counts.size, seconds


def adapted(state):
    """Move a chain's counter past the warm-up, which ends its adaptation."""

    def is_hmc(part):
        return isinstance(part, HMCState)

    def moved(part):
        return part._replace(i=part.i + NUM_WARMUP) if is_hmc(part) else part

    return jax.tree.map(moved, state, is_leaf=is_hmc)


def cells(counts, num_draws, seconds):
    found = assess(counts)
    if counts.shape[1] < MIN_DRAWS:
        mixing = ["", "", f"at most {counts.size / seconds:.2g}", "too few draws"]
    elif found.ess_bulk is None:
        mixing = ["", "", "", "stuck apart" if found.stuck else "constant"]
    else:
        rhat = "" if found.rhat is None else f"{found.rhat:.2f}"
        verdict = "disagree" if found.disagrees(MAX_RHAT) else "agree"
        mixing = [rhat, f"{found.ess_bulk:.0f}", f"{found.ess_bulk / seconds:.2g}", verdict]
    means = counts.mean(axis=1)
    return [f"{num_draws:,}", f"{seconds:.1f}", f"{means.min():.0f} to {means.max():.0f}", *mixing]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("corpora", nargs="+", type=Path)
    add("--models", nargs="+", choices=MODEL_NAMES, default=MODEL_NAMES)
    add("--seed", type=int, default=0)
    add("--stock", type=int, default=1, help="run NumPyro on the first N corpora (default: 1)")
    add("--budget", type=float, default=20, help="seconds for each of its samplers (default: 20)")
    add("--tree-depth", type=int, default=4, help="of NUTS (default: 4, where NumPyro's is 10)")
    add("--truncation", type=int, default=DEFAULT_TRUNCATION)
    args = parser.parse_args()
    if args.budget <= 0:
        parser.error("the budget must be positive; --stock 0 leaves NumPyro's samplers out")

    print(
        "| Corpus | Model | Sampler | Draws | Seconds | Chains' mean clusters | R-hat | ESS "
        "| ESS a second | Chains |"
    )
    print("|---" * 10 + "|")
    for index, path in enumerate(args.corpora):
        corpus = dialact.read(path)
        for name in args.models:
            settings = Settings.checked(name, "gibbs", None, None, args.seed, None, {})
            _, data = learn_encoder(corpus, Features(**default_features(name)))
            settings = settings.for_corpus(data.num_utterances)
            runs = {
                "collapsed": partial(collapsed, split_merge=True),
                "collapsed, no split-merge": partial(collapsed, split_merge=False),
            }
            if index < args.stock:
                runs |= {each: partial(stock, sampler=each, args=args) for each in STOCK[name]}
            for sampler, run in runs.items():
                row = [path.name.split(".")[0], name, sampler, *cells(*run(settings, data))]
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
