import pytest

from dialact.models.errors import InputError
from dialact.readers import read


@pytest.fixture
def write(tmp_path):
    """Write a file, byte for byte, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def spoken():
    """Return a corpus's (speaker, text) pairs, or other columns, nested by dialogue."""

    def spoken(corpus, *columns):
        dialogues = []
        rows = corpus.table[list(columns or ("speaker", "text"))].to_numpy()[corpus.order]
        for row, start in zip(rows, corpus.starts, strict=True):
            dialogues += [[]] if start else []
            dialogues[-1].append(row[0] if len(row) == 1 else tuple(row))
        return dialogues

    return spoken


@pytest.fixture
def refusal():
    """Return the one-line message with which a read is refused."""

    def refusal(*paths, **options):
        with pytest.raises(InputError) as error:
            read(*paths, **options)
        assert "\n" not in str(error.value)
        return str(error.value)

    return refusal
