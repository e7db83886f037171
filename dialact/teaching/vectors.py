"""Sentence vectors: the user's own, or those of a pretrained model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Float

from dialact.corpus import Corpus
from dialact.extras import require
from dialact.features.tokens import number
from dialact.models.errors import InputError
from dialact.pipeline.lesson import Lesson
from dialact.terminal import plain

Vectors: TypeAlias = Float[np.ndarray, "utterance dimension"]

MAX_TOKENS, BATCH_SIZE = 128, 64


def with_vectors(lesson: Lesson, corpus: Corpus, source: Any) -> Lesson:
    """Add vectors: an array, a ``.npy`` file, or a model's name or folder. False removes them."""
    if source is False:
        return replace(lesson, vectors=None, vector_model=None)
    if not _is_model(source):
        return replace(lesson, vectors=_checked(source, len(corpus)), vector_model=None)
    folder = Path(source).expanduser()
    model = str(folder.resolve()) if folder.is_dir() else os.fspath(source)
    if model == lesson.vector_model:
        return lesson
    return replace(lesson, vectors=embed(corpus.table["text"].tolist(), model), vector_model=model)


def vectors_for(lesson: Lesson, corpus: Corpus, source: Any) -> Vectors | None:
    """Return vectors for new utterances, of the kind that the lesson has."""
    if lesson.vectors is None:
        if source is not None:
            raise InputError("This fit was taught without vectors, so it has no use for them.")
        return None
    if source is None and lesson.vector_model is None:
        raise InputError(
            "This fit was taught with your own vectors, so pass the new utterances' as vectors."
        )
    source = lesson.vector_model if source is None else source
    vectors = with_vectors(Lesson(), corpus, source).vectors
    assert vectors is not None
    if vectors.shape[1] != (size := lesson.vectors.shape[1]):
        raise InputError(f"These vectors have {vectors.shape[1]} columns, and the fit's {size}.")
    return vectors


def _is_model(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() != ".npy"


def _checked(source: Any, num_rows: int) -> Vectors:
    try:
        if isinstance(source, str | os.PathLike):
            source = np.load(Path(source).expanduser(), allow_pickle=False)
        vectors = np.array(source, np.float32)
    except (TypeError, ValueError, EOFError) as error:
        raise InputError(f"The vectors must be an array of numbers ({error}).") from error
    if vectors.ndim != 2 or len(vectors) != num_rows or not vectors.size:
        raise InputError(
            f"The vectors need a row for each of the {num_rows:,} utterances, in the order of the "
            f"assignments; their shape is {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        raise InputError(f"The vector of row {np.isfinite(vectors).all(1).argmin()} is not finite.")
    return vectors


def embed(texts: Sequence[str], model: str) -> Vectors:
    """Return the mean over each text's tokens of the layer two thirds up a transformer.

    That layer knows more of an utterance's form than the last, which is trained to know its topic.
    """
    torch, transformers = (require(name, "vectors") for name in ("torch", "transformers"))
    from tqdm.auto import tqdm

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list every weight of the upper layers.
    try:
        config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
        config.num_hidden_layers = -(-2 * config.num_hidden_layers // 3)
        network = transformers.AutoModel.from_pretrained(
            model, config=config, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = plain(str(error), 200)
        raise InputError(f"The model {model!r} could not be loaded: {reason}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    rows, distinct = number(texts)
    order = np.argsort([len(text) for text in distinct])
    vectors = np.empty((len(distinct), config.hidden_size), np.float32)
    for start in tqdm(range(0, len(order), BATCH_SIZE), "Vectors", disable=None, leave=False):
        batch = order[start : start + BATCH_SIZE]
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS}
        inputs = tokenizer([distinct[each] for each in batch], return_tensors="pt", **options)
        with torch.inference_mode():
            hidden = network(**inputs.to(network.device)).last_hidden_state
        mask = inputs["attention_mask"][..., None]
        vectors[batch] = ((hidden * mask).sum(1) / mask.sum(1).clamp(min=1)).float().cpu().numpy()
    return np.asarray(vectors[rows])
