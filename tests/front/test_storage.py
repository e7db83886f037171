import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from wandering import assert_same_draws

import dialact
from dialact import InputError
from dialact.inference import driver
from dialact.store import archive, folders

FIXTURES = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def saved(demo_fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    demo_fit.save(folder)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_loaded_fit_is_the_one_that_was_saved(demo_fit, saved):
    loaded = dialact.load(saved)
    assert_same_draws(loaded.draws, demo_fit.draws)
    pd.testing.assert_frame_equal(loaded.assignments, demo_fit.assignments)
    assert loaded.summary() == demo_fit.summary()
    assert (loaded.model, loaded.settings) == (demo_fit.model, demo_fit.settings)
    np.testing.assert_array_equal(loaded.cut(3).labels, demo_fit.cut(3).labels)


def test_the_outputs_open_without_dialact(demo_fit, saved):
    assert set(contents(saved)) == set(folders.RESULT_FILES)
    table = pd.read_csv(saved / "assignments.csv")
    assert list(table) == ["dialogue", "speaker", "text", "cluster", "confidence", "act"]
    np.testing.assert_array_equal(table["cluster"], demo_fit.labels)
    json.loads((saved / "summary.json").read_text(), parse_constant=pytest.fail)
    with xarray.open_datatree(saved / "posterior.nc", engine="h5netcdf") as tree:
        assert tree.posterior["num_clusters"].dims == ("chain", "draw")
        xarray.testing.assert_equal(tree, demo_fit.idata)
        assert tree.attrs == demo_fit.idata.attrs


def test_a_dataframes_other_columns_survive(tmp_path):
    table = pd.DataFrame(
        {
            "text": ["yes", "no"] * 10,
            "dialogue": "a",
            "cluster": "mine",
            "score": [0.5, np.nan] * 10,
            "day": pd.Timestamp("2020-01-02"),
            "maybe": pd.array([1, None] * 10, "Int64"),
            "tags": [{"$array": "x"}] * 20,
        }
    )
    dialact.fit(table, "kmeans", num_clusters=2, output=tmp_path, report=False)
    loaded = dialact.load(tmp_path).assignments
    pd.testing.assert_series_equal(loaded["score"], table["score"])
    assert pd.to_datetime(loaded["day"]).tolist() == table["day"].tolist()
    pd.testing.assert_series_equal(loaded["maybe"], table["maybe"])
    assert loaded.loc[0, ["input_cluster", "tags"]].tolist() == ["mine", "{'$array': 'x'}"]


def test_a_saved_fit_is_an_ordinary_compressed_zip_file(saved):
    with zipfile.ZipFile(saved / "fit.npz") as opened:
        assert opened.testzip() is None
        assert sum(member.file_size for member in opened.infolist()) > 2 * len(
            contents(saved)["fit.npz"]
        )


def test_a_result_is_not_overwritten_unasked_and_is_refused_before_the_work(demo_fit, saved):
    before = contents(saved)
    with pytest.raises(InputError, match="--overwrite"):
        demo_fit.cut(2).save(saved)
    with pytest.raises(InputError, match="--overwrite"):
        dialact.fit("no such file.csv", output=saved)
    with pytest.raises(InputError, match="not a writable folder"):
        dialact.fit("no such file.csv", output=saved / "summary.json" / "below")
    assert contents(saved) == before


def test_overwriting_drops_the_stale_report_and_spares_other_files(demo_fit, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    (folder / "notes.txt").write_text("mine")
    demo_fit.cut(2).save(folder, overwrite=True, report=False)
    assert set(contents(folder)) == {*folders.RESULT_FILES, "notes.txt"} - {"report.html"}
    assert dialact.load(folder).num_acts == 2


def test_damage_is_reported_or_harmless(saved, tmp_path):
    rng = np.random.default_rng(0)
    whole, expected = (saved / "fit.npz").read_bytes(), dialact.load(saved)
    for end in (0, 10, len(whole) // 2, len(whole) - 1):
        (tmp_path / "fit.npz").write_bytes(whole[:end])
        with pytest.raises(InputError, match="damaged"):
            dialact.load(tmp_path)
    errors = []
    for position in rng.integers(len(whole), size=40):
        flipped = bytearray(whole)
        flipped[position] ^= 0xFF
        (tmp_path / "fit.npz").write_bytes(flipped)
        try:
            assert_same_draws(dialact.load(tmp_path).draws, expected.draws)
        except InputError as error:
            errors.append(str(error))
    assert len(errors) > 20
    assert all("damaged" in error for error in errors)


def test_a_newer_format_is_named_as_such(demo_fit, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
        demo_fit.save(tmp_path, report=False)
    with pytest.raises(InputError, match="newer dialact"):
        dialact.load(tmp_path)


def test_a_pickled_array_is_never_loaded(saved, tmp_path, monkeypatch):
    with (
        zipfile.ZipFile(saved / "fit.npz") as old,
        zipfile.ZipFile(tmp_path / "fit.npz", "w") as new,
    ):
        for name in set(old.namelist()) - {"0.npy"}:
            new.writestr(name, old.read(name))
        with new.open("0.npy", "w") as member:
            np.lib.format.write_array(member, np.array([{}], object))
    monkeypatch.setattr(pickle, "load", pytest.fail)
    with pytest.raises(InputError, match="damaged"):
        dialact.load(tmp_path)


def test_a_folder_without_a_fit_is_refused(tmp_path):
    with pytest.raises(InputError, match="no saved fit"):
        dialact.load(tmp_path)


def test_a_saved_run_extends_to_the_draws_of_an_unbroken_one(demo_corpus, demo_fit, tmp_path):
    dialact.fit(demo_corpus, chains=2, sweeps=23, output=tmp_path, report=False)
    assert_same_draws(dialact.load(tmp_path).extend(37).draws, demo_fit.draws)
    with pytest.raises(InputError, match="has finished"):
        dialact.resume(tmp_path)
    with pytest.raises(InputError, match="24 or more"):
        dialact.resume(tmp_path, 23)
    dialact.resume(tmp_path, 60, report=False)
    np.testing.assert_array_equal(dialact.load(tmp_path).labels, demo_fit.labels)


@pytest.fixture
def stop_early(monkeypatch):
    """Make the next run raise an exception once every chain has a few sweeps."""

    def arrange(exception):
        checkpoint = folders.Checkpoints.__call__

        def stop(self, inference):
            if inference.run.num_sweeps >= 4:
                monkeypatch.setattr(folders.Checkpoints, "__call__", checkpoint)
                self.write(inference)
                raise exception

        monkeypatch.setattr(driver, "LOCAL_SEGMENT", (0.0, 2))
        monkeypatch.setattr("dialact.inference.running.segments._MOST_AT_ONCE", 2)
        monkeypatch.setattr(folders.Checkpoints, "__call__", stop)

    return arrange


def test_ctrl_c_in_the_warm_up_returns_a_fit_that_can_be_finished(
    demo_corpus, demo_fit, stop_early, tmp_path
):
    stop_early(KeyboardInterrupt)
    fit = dialact.fit(demo_corpus, chains=2, sweeps=60, output=tmp_path)
    assert fit.interrupted
    assert 4 <= fit.summary()["run"]["sweeps_drawn"] < 30
    assert_same_draws(fit.extend().draws, demo_fit.draws)
    assert_same_draws(dialact.resume(tmp_path, report=False).draws, demo_fit.draws)


def test_ctrl_c_takes_back_an_overwrite(demo_corpus, saved, stop_early, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    stop_early(KeyboardInterrupt)
    dialact.fit(demo_corpus, chains=2, sweeps=20, seed=1, output=folder, overwrite=True)
    assert contents(folder).items() > contents(saved).items()
    for sweeps in (None, 1000):
        with pytest.raises(InputError, match="To keep the result"):
            dialact.resume(folder, sweeps)
    assert contents(folder).items() > contents(saved).items()
    dialact.resume(folder, overwrite=True, report=False)
    assert dialact.load(folder).settings.seed == 1


def test_an_abandoned_rerun_of_the_same_fit_does_not_replace_it_either(
    demo_corpus, saved, stop_early, tmp_path
):
    folder = shutil.copytree(saved, tmp_path / "copy")
    stop_early(KeyboardInterrupt)
    dialact.fit(demo_corpus, chains=2, sweeps=60, output=folder, overwrite=True)
    with pytest.raises(InputError, match="To keep the result"):
        dialact.resume(folder)


def test_a_stopped_extension_that_annealed_again_keeps_the_result(saved, stop_early, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    stop_early(KeyboardInterrupt)
    assert dialact.resume(folder, 90).interrupted
    assert not dialact.load(folder).interrupted
    assert dialact.resume(folder, report=False).settings.sweeps == 90


def test_a_crashed_extension_carries_on_with_the_names_given_since(saved, stop_early, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    stop_early(MemoryError)
    with pytest.raises(MemoryError):
        dialact.resume(folder, 70)
    dialact.load(folder).rename({0: "mine"}).teach({1: "yes"}).save(
        folder, overwrite=True, report=False
    )
    longer = dialact.resume(folder, report=False)
    assert (longer.settings.sweeps, "mine" in longer.names) == (70, True)
    assert longer.taught == {1: "yes"}


def test_a_save_that_fails_keeps_the_draws(demo_corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(folders, "write_json", lambda *_: (tmp_path / "missing").read_text())
        with pytest.raises(FileNotFoundError):
            dialact.fit(demo_corpus, chains=2, sweeps=4, output=tmp_path, report=False)
    assert set(contents(tmp_path)) == {"checkpoint.npz"}
    assert folders.read_checkpoint(tmp_path)[1].run.num_sweeps == 4


def test_after_a_crash_only_the_same_run_carries_on(
    demo_corpus, demo_fit, stop_early, tmp_path, monkeypatch
):
    options = {"chains": 2, "sweeps": 60, "output": tmp_path, "report": False}
    stop_early(MemoryError)
    with pytest.raises(MemoryError):
        dialact.fit(demo_corpus, **options)
    with pytest.raises(InputError, match="dialact resume"):
        dialact.load(tmp_path)
    with pytest.raises(InputError, match="other data or settings"):
        dialact.fit(demo_corpus, seed=1, **options)
    with pytest.raises(InputError, match="other data or settings"):
        dialact.fit(demo_corpus.table[1:], **options)
    monkeypatch.setattr("dialact.inference.collapsed.CollapsedGibbs.init", pytest.fail)
    assert_same_draws(dialact.fit(demo_corpus, **options).draws, demo_fit.draws)
    assert not (tmp_path / folders.CHECKPOINT).exists()


@pytest.mark.parametrize("version", range(1, archive.FORMAT_VERSION + 1))
def test_a_fit_in_every_earlier_format_still_works(version, tmp_path):
    folder = FIXTURES / f"format-{version}"
    fit = dialact.load(folder)
    fit.save(tmp_path)
    pd.testing.assert_frame_equal(*(pd.read_csv(f / "assignments.csv") for f in (tmp_path, folder)))
    assert fit.cut(3).discovered.num_acts == 3
    assert fit.extend(2).settings.sweeps == 62
    assert np.mean(fit.predict(fit.corpus).labels == fit.labels) > 0.8
