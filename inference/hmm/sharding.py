"""Forward-backward passes over a corpus, sharded by dialogue over JAX's devices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Float, Int

from dialact.inference.hmm import forward_backward
from dialact.inference.hmm.forward_backward import Filtered
from dialact.inference.hmm.packing import PADDING, Block, pack
from dialact.inference.hmm.parameters import Counts, Parameters
from dialact.inference.xla import OPTIONS, at, bucket, put, repeat, routine
from dialact.models.data import FREE, Dialogues
from dialact.models.transitions import by_context, rows_of
from dialact.models.transitions import num_rows as transition_rows

CPU_STEPS, GPU_STEPS = 2048, 512
"""The length of a sequence. Most dialogues fit one, and so most corpora share compiled code."""

ABSENT = -1e30
"""The log-likelihood of a state that is padding, or that a pin rules out."""


class _Inputs(NamedTuple):
    """`Parameters` for a device, with each column's scale taken out of the transitions."""

    log_words: Float[Array, "word state"]
    transitions: Float[Array, "row state"]
    log_scales: Float[Array, " state"]
    pin_states: Int[Array, " state+1"]


def _add_rows(total: Array, targets: Any, source: Array, sources: Any, size: Any) -> Array:
    """Do ``total[targets] += source[sources]`` for a shard's tokens, of which `size` are real."""

    def in_turn(total: Array) -> Array:
        def add_one(token: Array, total: Array) -> Array:
            target = at(targets, token)
            return put(total, (target,), at(total, target) + at(source, at(sources, token)))

        return repeat(0, size, add_one, total)

    def at_once(total: Array) -> Array:
        real = jnp.where(jnp.arange(len(targets)) < size, targets, len(total))
        return total.at[real].add(source[sources], mode="drop")

    return jnp.asarray(lax.platform_dependent(total, cpu=routine(in_turn), default=at_once))


def _filter(inputs: _Inputs, block: Block) -> Filtered:
    num_states = len(inputs.log_scales)
    pinned = inputs.pin_states[block.pins.reshape(-1, 1)]
    allowed = (pinned == FREE) | (pinned == jnp.arange(num_states))
    start = jnp.where(allowed, inputs.log_scales, ABSENT)
    sums = _add_rows(start, block.slots, inputs.log_words, block.words, block.num_tokens)
    log_likelihoods = sums.reshape(*block.entries.shape, num_states)
    return forward_backward.filter_forward(inputs.transitions, log_likelihoods, _entries(block))


def _entries(block: Block) -> Array:
    """Treat each slot of padding as an empty dialogue."""
    return jnp.maximum(block.entries, 0)


def _log_normalisers(inputs: _Inputs, block: Block) -> Array:
    return _filter(inputs, block).log_normalisers


def _marginals(inputs: _Inputs, block: Block) -> Array:
    forward = _filter(inputs, block)
    return forward_backward.smooth_backward(inputs.transitions, forward, _entries(block))


def _sample(inputs: _Inputs, block: Block, uniforms: Array) -> Array:
    filtered = _filter(inputs, block).filtered
    return forward_backward.sample_backward(inputs.transitions, filtered, _entries(block), uniforms)


def _count(inputs: _Inputs, block: Block, word_counts: Array) -> tuple[Array, Array, Array]:
    forward, entries = _filter(inputs, block), _entries(block)
    smoothed = forward_backward.smooth_backward(inputs.transitions, forward, entries)
    smoothed = jnp.where(block.entries[..., None] == PADDING, 0, smoothed)
    by_slot = smoothed.reshape(-1, smoothed.shape[-1])
    return (
        _add_rows(word_counts, block.words, by_slot, block.slots, block.num_tokens),
        forward_backward.expected_transitions(inputs.transitions, forward, smoothed, entries),
        forward.log_normalisers,
    )


@cache
def _sharded(function: Callable[..., Any], mesh: Mesh, num_arrays: int) -> Callable[..., Any]:
    """Compile a function of one shard, to run on all devices with the same `_Inputs`."""

    def on_device(inputs: _Inputs, *shards: Any) -> Any:
        # A GPU would otherwise multiply with ten bits of mantissa.
        with jax.default_matmul_precision("highest"):
            result = function(inputs, *jax.tree.map(partial(jnp.squeeze, axis=0), shards))
        return jax.tree.map(partial(jnp.expand_dims, axis=0), result)

    split = PartitionSpec("dialogues")
    specs = (PartitionSpec(), *[split] * num_arrays)
    mapped = jax.shard_map(on_device, mesh=mesh, in_specs=specs, out_specs=split, check_vma=False)
    return jax.jit(
        mapped,
        in_shardings=tuple(NamedSharding(mesh, spec) for spec in specs),
        donate_argnums=(2,) if function is _count else (),
        compiler_options=OPTIONS if mesh.devices.flat[0].platform == "cpu" else None,
    )


class ShardedData:
    """A corpus laid out on devices, ready for forward-backward passes under any parameters.

    Parameters
    ----------
    data
        The dialogues.
    sequential
        False for a mixture, whose utterances are packed with no regard to dialogues.
    num_states
        The number of states of the parameters to come.
    devices
        The devices that share the dialogues. By default, all of JAX's: the GPUs if it has any.
    """

    def __init__(
        self,
        data: Dialogues,
        sequential: bool,
        num_states: int,
        devices: Sequence[Any] | None = None,
    ) -> None:
        devices = devices or jax.local_devices()
        self._mesh = Mesh(np.array(devices), ("dialogues",))
        self._split = NamedSharding(self._mesh, PartitionSpec("dialogues"))
        self._num_words, self._num_states = data.num_words, num_states
        self._width = bucket(num_states, 8) if num_states <= 64 else -(-num_states // 64) * 64
        self._height = bucket(data.num_words + 1, 256)
        if not sequential:
            data = replace(data, starts=np.ones_like(data.starts))
        # A CPU takes one sequence at a time, and a GPU needs many to keep busy.
        is_cpu = devices[0].platform == "cpu"
        shape = (CPU_STEPS, 1) if is_cpu else (GPU_STEPS, 2**15 // bucket(num_states, 64))
        blocks, self._places = pack(data, len(devices), *shape)
        self._blocks = jax.device_put(blocks, self._split)

    def log_likelihoods(self, parameters: Parameters) -> Float[np.ndarray, " utterance"]:
        """Return ``log p(x_t | the dialogue so far)``."""
        run, inputs = _sharded(_log_normalisers, self._mesh, 1), self._send(parameters)
        return self._unpack([run(inputs, block) for block in self._blocks]).astype(float)

    def marginals(self, parameters: Parameters) -> Float[np.ndarray, "utterance state"]:
        """Return ``p(z_t | the whole dialogue)``."""
        run, inputs = _sharded(_marginals, self._mesh, 1), self._send(parameters)
        return self._unpack([run(inputs, block) for block in self._blocks])[:, : self._num_states]

    def sample(
        self, rng: np.random.Generator, parameters: Parameters
    ) -> Int[np.ndarray, " utterance"]:
        """Draw every dialogue's states at once. The draw does not depend on the sharding."""
        run, inputs = _sharded(_sample, self._mesh, 2), self._send(parameters)
        shapes = [block.entries.shape for block in self._blocks]
        ends = np.cumsum([block.entries.size for block in self._blocks])
        flat = np.zeros(ends[-1], np.float32)
        flat[self._places] = rng.random(len(self._places), np.float32)
        uniforms = map(np.reshape, np.split(flat, ends[:-1]), shapes)
        return self._unpack(
            [run(inputs, *pair) for pair in zip(self._blocks, uniforms, strict=True)]
        )

    def expected_counts(self, parameters: Parameters) -> tuple[Counts, float]:
        """Return the expected counts of words and transitions, and ``log p(x)``."""
        run, inputs = _sharded(_count, self._mesh, 2), self._send(parameters)
        shape = (self._mesh.size, self._height, self._width)
        words = jax.device_put(np.zeros(shape, np.float32), self._split)
        moves, normalisers = [], []
        for block in self._blocks:
            words, block_moves, block_normalisers = run(inputs, block, words)
            moves.append(block_moves)
            normalisers.append(block_normalisers)
        size = self._num_states
        transitions = sum(np.asarray(part).sum(axis=0, dtype=float) for part in moves)
        counts = Counts(
            np.asarray(words)[:, : self._num_words, :size].sum(axis=0, dtype=float),
            np.asarray(transitions)[self._rows(len(parameters.log_transitions)), :size],
        )
        return counts, float(self._unpack(normalisers).sum(dtype=float))

    def _rows(self, num_rows: int) -> Int[np.ndarray, " row"]:
        """Return where each row of the transitions lies once the states are padded."""
        num_contexts = (num_rows - 1) // self._num_states
        return rows_of(np.arange(self._num_states), num_contexts, self._width)

    def _send(self, parameters: Parameters) -> _Inputs:
        log_words, log_transitions, pin_states = parameters.bounded()
        size, num_rows = self._num_states, len(log_transitions)
        padded_words = np.zeros((self._height, self._width), np.float32)
        padded_words[: self._num_words, :size] = log_words
        log_scales = np.full(self._width, ABSENT, np.float32)
        log_scales[:size] = log_transitions.max(axis=0)
        height = transition_rows(len(by_context(log_transitions)), self._width)
        transitions = np.ones((height, self._width), np.float32)
        transitions[self._rows(num_rows), :size] = np.exp(log_transitions - log_scales[:size])
        # FREE indexes the last place, so a free utterance stays free.
        padded_pins = np.full(self._width + 1, FREE, np.int32)
        padded_pins[: len(pin_states)] = pin_states
        inputs = _Inputs(padded_words, transitions, log_scales, padded_pins)  # type: ignore[arg-type]
        if len(self._blocks) == 1:
            # The compiled call copies its arguments far more quickly than `device_put` does.
            return inputs
        return _Inputs(*jax.device_put(inputs, NamedSharding(self._mesh, PartitionSpec())))

    def _unpack(self, blocks: list[Array]) -> np.ndarray:
        """Put results of shape ``device × step × sequence × ...`` in the utterances' order."""
        flat = [np.asarray(block).reshape(-1, *block.shape[3:]) for block in blocks]
        return np.asarray(np.concatenate(flat)[self._places])
