"""A model's sentence vectors, from a tiny transformer with random weights."""

import numpy as np
import pytest

import dialact
from dialact.teaching import vectors

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "yes", "no", "what", "time", "?"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(WORDS), num_hidden_layers=3, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def test_a_vector_is_the_mean_of_the_layer_two_thirds_up_whatever_its_batch(folder, monkeypatch):
    monkeypatch.setattr(vectors, "BATCH_SIZE", 3)
    texts = ["what time ?", "yes", "", "no " * 300, "yes", "no no"]
    network = transformers.AutoModel.from_pretrained(folder)
    for text, found in zip(texts, vectors.embed(texts, folder), strict=True):
        words = ["[CLS]", *text.split()[: vectors.MAX_TOKENS - 2], "[SEP]"]
        layers = network(torch.tensor([list(map(WORDS.index, words))]), output_hidden_states=True)
        np.testing.assert_allclose(found, layers.hidden_states[2][0].mean(0).detach(), atol=1e-5)


def test_a_fit_that_was_taught_with_a_model_runs_it_on_new_text(demo_fit, folder, tmp_path):
    labels = demo_fit.corpus.table["act"][:60].to_dict()
    demo_fit.teach(labels, vectors=folder).save(tmp_path, report=False)
    new = [["What time?", "No."]]
    own = vectors.embed(new[0], folder)
    by_name, given = (dialact.load(tmp_path).predict(new, vectors=each) for each in (None, own))
    np.testing.assert_allclose(by_name.probabilities, given.probabilities)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(dialact.InputError, match="could not be loaded"):
        vectors.embed(["yes"], str(tmp_path))
