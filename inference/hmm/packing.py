"""Dialogues packed into blocks of fixed shape, and shared out between devices.

Whole dialogues lie end to end in sequences, a batch of sequences makes a shard, and a block has
one shard for each device. A corpus is a list of blocks, so its size reaches neither the compiler
nor the working memory, and little of a sequence is padding.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from dialact.inference.xla import bucket
from dialact.models.data import FREE, Dialogues

PADDING = -1
"""The entry of a slot that holds no utterance."""

TOKENS_PER_SLOT = 16
"""The least room for tokens. Unused room costs no time, and most corpora share this shape."""


class Block(NamedTuple):
    """One shard of dialogues for each device.

    Attributes
    ----------
    entries
        0 where a dialogue opens, ``1 + context`` within one, and `PADDING`.
    pins
        Each slot's pin, or `FREE`.
    words, slots
        The word of each token, and its place in the flattened ``step × sequence``. Padding has the
        word after the last.
    num_tokens
        How many of the tokens are not padding.
    """

    entries: Int[np.ndarray, "device step sequence"]
    pins: Int[np.ndarray, "device step sequence"]
    words: Int[np.ndarray, "device token"]
    slots: Int[np.ndarray, "device token"]
    num_tokens: Int[np.ndarray, " device"]


def fill_sequences(
    lengths: Int[np.ndarray, " dialogue"], num_steps: int
) -> tuple[Int[np.ndarray, " dialogue"], Int[np.ndarray, " dialogue"]]:
    """Return each dialogue's sequence and first step: next fit, from the longest dialogue down."""
    order = np.argsort(-lengths, kind="stable")
    edges = np.append(0, np.cumsum(lengths[order]))
    sequences, steps = np.empty_like(lengths), np.empty_like(lengths)
    first = sequence = 0
    while first < len(lengths):
        end = int(np.searchsorted(edges, edges[first] + num_steps, side="right")) - 1
        sequences[order[first:end]] = sequence
        steps[order[first:end]] = edges[first:end] - edges[first]
        first, sequence = end, sequence + 1
    return sequences, steps


def pack(
    data: Dialogues, num_devices: int, num_steps: int, batch_size: int
) -> tuple[list[Block], Int[np.ndarray, " utterance"]]:
    """Pack dialogues into shards of `num_steps` by `batch_size`, or less if they are few.

    Sequences grow to fit the longest dialogue, but those over four times `num_steps` go in blocks
    of their own.

    Returns
    -------
    blocks
        Of at most two shapes.
    places
        Where each utterance lies when the blocks' slots are flattened and put end to end.
    """
    num_steps = min(num_steps, bucket(data.num_utterances // num_devices, 8))
    long = data.dialogue_lengths > 4 * num_steps
    blocks: list[Block] = []
    places = np.empty(data.num_utterances, np.int64)
    for group in filter(np.any, (~long, long)):
        more, within = _pack_alike(data.select(group), num_devices, num_steps, batch_size)
        places[group[data.dialogue_ids]] = within + sum(block.entries.size for block in blocks)
        blocks += more
    return blocks, places


def _pack_alike(
    data: Dialogues, num_devices: int, least_steps: int, largest_batch: int
) -> tuple[list[Block], Int[np.ndarray, " utterance"]]:
    lengths = data.dialogue_lengths
    num_steps = bucket(lengths.max(), least_steps)
    sequences, first_steps = fill_sequences(lengths, num_steps)
    batch_size = min(largest_batch, bucket(sequences.max() // num_devices + 1, 1))
    shard_size = num_steps * batch_size
    shards, sequences = np.divmod(np.repeat(sequences, lengths), batch_size)
    steps = np.arange(len(shards)) + np.repeat(first_steps - np.flatnonzero(data.starts), lengths)
    slots = steps * batch_size + sequences
    places = shards * shard_size + slots
    num_shards = -(-(int(shards.max()) + 1) // num_devices) * num_devices

    entries = np.full((num_shards, num_steps, batch_size), PADDING, np.int32)
    entries.flat[places] = np.where(data.starts, 0, 1 + data.contexts)
    pins = np.full_like(entries, FREE)
    pins.flat[places] = data.pins

    num_tokens = np.bincount(shards, data.lengths, num_shards).astype(np.int32)
    room = bucket(num_tokens.max(), TOKENS_PER_SLOT * shard_size)
    order = np.argsort(np.repeat(shards.astype(np.int32), data.lengths), kind="stable")
    used = np.arange(room) < num_tokens[:, None]
    words = np.full((num_shards, room), data.num_words, np.int32)
    words[used] = data.tokens[order]
    token_slots = np.zeros_like(words)
    token_slots[used] = np.repeat(slots.astype(np.int32), data.lengths)[order]

    fields = (entries, pins, words, token_slots, num_tokens)
    firsts = range(0, num_shards, num_devices)
    return [Block(*(field[i : i + num_devices] for field in fields)) for i in firsts], places
