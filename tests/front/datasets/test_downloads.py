import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from dialact import datasets
from dialact.datasets import downloads
from dialact.models.errors import InputError

HEADER = "Speaker,Utterance,Dialogue_Act,Dialogue_ID,File_ID\n"
FILES = {
    "train.csv": 'g,"go lef-- left, then up",instruct,0,one\nf,wh--,check,0,one\nf,NA,ack,0,one\n',
    "dev.csv": 'g,"go lef-- left, then up",instruct,0,one\nf, okay ,ack,1,two\n',
    "test.csv": "g,ready,ready,0,three\n",
}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serve a tiny corpus on this machine as "maptask", and yield the folder that is served."""
    folder = tmp_path / "served" / "maptask"
    folder.mkdir(parents=True)
    checksums = {}
    for name, rows in FILES.items():
        (folder / name).write_bytes((HEADER + rows).encode())
        checksums[name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    entry = downloads.DOWNLOADS["maptask"]._replace(checksums=checksums)
    monkeypatch.setitem(downloads.DOWNLOADS, "maptask", entry)
    monkeypatch.setenv("DIALACT_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=folder.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(downloads, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def test_a_download_has_each_dialogue_once_with_its_credit_and_licence(served):
    corpus = datasets.load("maptask")
    assert corpus.table.to_numpy().tolist() == [
        ["one", "g", "go left, then up", "instruct"],
        ["one", "f", "NA", "ack"],
        ["two", "f", "okay", "ack"],
        ["three", "g", "ready", "ready"],
    ]
    assert corpus.label_column == "act"
    assert "Human Communication Research Centre" in repr(corpus)
    assert "CC BY-NC-SA" in repr(corpus)


def test_a_second_load_comes_from_the_cache(served):
    datasets.load("maptask")
    for path in served.iterdir():
        path.unlink()
    assert len(datasets.load("maptask")) == 4


def test_a_damaged_cache_is_downloaded_again(served, tmp_path):
    datasets.load("maptask")
    (tmp_path / "cache" / "maptask" / "test.csv").write_text(HEADER)
    assert len(datasets.load("maptask")) == 4


def test_a_file_that_fails_its_checksum_is_refused_and_not_kept(served, tmp_path):
    (served / "train.csv").write_text(HEADER)
    with pytest.raises(InputError, match="checksum"):
        datasets.load("maptask")
    assert list((tmp_path / "cache" / "maptask").iterdir()) == []


def test_a_failed_download_says_where_to_put_the_files(served, tmp_path):
    (served / "dev.csv").unlink()
    with pytest.raises(InputError, match="Cannot download maptask") as error:
        datasets.load("maptask")
    assert str(tmp_path / "cache" / "maptask") in str(error.value)


def test_a_server_that_never_answers_is_given_up(served, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(downloads, "ADDRESS", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
        with pytest.raises(InputError, match="ReadTimeout"):
            datasets.load("maptask")
