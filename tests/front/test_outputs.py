from pathlib import Path

import pytest

from dialact import InputError
from dialact.outputs import check_output


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("calls/may/one.csv", "out/fit.npz", "old.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("link").symlink_to("calls")
    Path("link.csv").symlink_to("out/fit.npz")


@pytest.mark.parametrize(
    "source", ["calls/may/one.csv", "calls", ".", "calls/*/*.csv", "c*", "link", "out/../link/may"]
)
def test_an_input_is_never_replaced_however_it_is_named(source):
    with pytest.raises(InputError, match="among the inputs"):
        check_output("calls/may/one.csv", inputs=[None, "missing", source], overwrite=True)
    check_output("calls/may/new.csv", inputs=[source], overwrite=False)


@pytest.mark.parametrize(
    "name", ["out/fit.npz", "out/Assignments.CSV", "out/report.html", "link.csv", "renamed.npz"]
)
def test_a_fits_file_is_never_replaced(name):
    with pytest.raises(InputError, match="saved fit"):
        check_output(name, overwrite=True)


def test_any_other_file_is_replaced_only_when_asked():
    check_output("old.csv", "out/new.csv", "calls/report.html", inputs=["calls"], overwrite=True)
    with pytest.raises(InputError, match="--overwrite"):
        check_output("new.csv", "old.csv", overwrite=False)
    with pytest.raises(InputError, match="it is a folder"):
        check_output("calls", overwrite=True)
    with pytest.raises(InputError, match="not a writable folder"):
        check_output("old.csv/new.csv", overwrite=True)


def test_an_earlier_prediction_among_transcripts_is_no_input():
    Path("calls/predicted.csv").write_text("dialogue,speaker,text,cluster,confidence\n1,A,hi,0,1\n")
    check_output("calls/predicted.csv", inputs=["calls"], overwrite=True)
    with pytest.raises(InputError, match="among the inputs"):
        check_output("calls/predicted.csv", inputs=["calls/predicted.csv"], overwrite=True)
