"""Each sequential loop must compile to one routine that copies no large array.

XLA ignores metadata that it no longer knows, so only the compiled code can show that it obeyed.
"""

import re
from dataclasses import replace
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from dialact.inference import xla
from dialact.inference.collapsed import CollapsedGibbs, gibbs
from dialact.inference.collapsed.sweep import Prior, sweep
from dialact.inference.crook import sampler
from dialact.models.catalogue import MODELS
from dialact.models.dishes import CrookModel
from dialact.models.emission import urn_count
from dialact.models.errors import InputError
from dialact.models.simulate import separated

DATA = replace(
    separated(np.random.default_rng(0), 3, num_dialogues=2).data,
    contexts=np.arange(40, dtype=np.int32) % 2,
)


def compiled_text(monkeypatch, module, name, kernel):
    """Run a step, and return the code of its first call of a compiled loop."""
    loop, texts = getattr(module, name), []

    def recorded(*arguments, **static):
        texts.append(loop.lower(*arguments, **static).compile().as_text())
        return loop(*arguments, **static)

    monkeypatch.setattr(module, name, recorded)
    rng = np.random.default_rng(0)
    kernel.step(rng, kernel.init(rng, 2), 0)
    return texts[0]


def is_one_routine(text):
    entry = text[text.index("ENTRY") :]
    return "small_call" in entry and " while(" not in entry


def largest_copy_in_a_loop(text):
    """The entry computation and the routine that it calls run once, so they may copy."""
    entry = text[text.index("ENTRY") :]
    once = ("ENTRY", *re.findall(r"to_apply=(%[\w.\-]+)", entry))
    repeated = "".join(part for part in text.split("\n\n") if not part.startswith(once))
    shapes = re.findall(r"= \w+\[([\d,]+)\]\S* copy\(", repeated)
    return max((np.prod([int(n) for n in shape.split(",")]) for shape in shapes), default=0)


@pytest.mark.parametrize(
    ("module", "name", "kernel"),
    [
        (gibbs, "take_steps", CollapsedGibbs(MODELS["acts"], DATA)),
        (sampler, "move_customers", sampler.CrookSampler(CrookModel(), DATA)),
    ],
    ids=["collapsed", "crook"],
)
def test_a_loop_is_one_routine_that_copies_no_large_array(monkeypatch, module, name, kernel):
    text = compiled_text(monkeypatch, module, name, kernel)
    assert is_one_routine(text)
    # Each split or merge starts from blank counts of its own, in four columns.
    assert largest_copy_in_a_loop(text) <= (4 * 2048 if module is gibbs else 200)


@pytest.mark.parametrize("name", ["hdp-hmm", "acts"])
def test_the_sweep_alone_copies_no_array_of_counts(name):
    model = MODELS[name]
    kernel = CollapsedGibbs(model, DATA)
    partition, (layout, rows) = kernel.init(np.random.default_rng(0), 2).partition, kernel._layout
    seating = model.seating(DATA.num_utterances, partition.capacity)
    prior = Prior(seating, rows.pseudo_counts(np.ones(8, np.float32)), np.float32(model.power))
    loop = xla.sequential_jit(sweep, static_argnames=["counting"], updates=True)
    arguments = partition, layout, prior, np.zeros(2, np.uint32), np.int32(0)
    text = loop.lower(*arguments, counting=urn_count).compile().as_text()
    assert is_one_routine(text)
    assert largest_copy_in_a_loop(text) <= 200


def test_the_checks_catch_a_loop_that_reads_what_it_overwrites():
    def body(i, arrays):
        first, second = arrays
        return xla.put(second, (i,), xla.at(first, i)), first

    def loop(array, stop):
        return jax.lax.fori_loop(0, stop, body, (array, -array))

    text = jax.jit(loop).lower(np.ones(2**16, np.float32), 5).compile().as_text()
    assert largest_copy_in_a_loop(text) == 2**16


def test_the_checks_catch_a_loop_that_runs_as_separate_tasks():
    """Newer versions of XLA make a routine of a light loop unasked, so this one is heavy."""

    def loop(matrix, stop):
        return jax.lax.fori_loop(0, stop, lambda _, power: power @ matrix, matrix)

    text = jax.jit(loop).lower(np.ones((512, 512), np.float32), 5).compile().as_text()
    assert not is_one_routine(text)


def test_a_platform_list_without_the_cpu_is_refused_with_the_cure(monkeypatch):
    monkeypatch.setattr(xla.jax, "config", SimpleNamespace(jax_platforms="cuda"))
    with pytest.raises(InputError, match="JAX_PLATFORMS=cuda,cpu"):
        xla.on_cpu(np.zeros(1))
