import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import dialact
from dialact.evaluation.experiments.higashinaka import run_trial
from dialact.models.errors import InputError
from dialact.reproduction import higashinaka, higashinaka_tables

QUICK = {"dialogues": 8, "trials": 3, "sweeps": 3, "min_count": 2, "tagger": "tagged"}
QUICK_CROOK = {"moves": [0, 3000], "runs": 2}
HOSTILE = "=A1|<b>*x*"
LINES = {
    "ask": ("user", "where/WRB is/AUX the/DET {}/NOUN ?/PUNCT"),
    "tell": ("system", "it/PRON leaves/VERB from/ADP {}/NOUN"),
    HOSTILE: ("user", "thanks/INTJ ,/PUNCT bye/INTJ"),
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    rows = [
        (f"d{dialogue}", speaker, text.format(topic), act, topic if act == "ask" else "")
        for dialogue in range(12)
        for act, (speaker, text) in [*LINES.items()] * 4
        for topic in [rng.choice(["train", "bus"], p=[0.9, 0.1])]
    ]
    return pd.DataFrame(rows, columns=["dialogue", "speaker", "text", "act", "topic"])


@pytest.fixture(scope="module")
def finished(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    corpora = {"trains": table, "$no labels$": table.drop(columns="act")}
    settings = QUICK | QUICK_CROOK | {"detail_column": "topic"}
    return folder, dialact.reproduce("both", corpora, folder, **settings)


@pytest.fixture
def calls(monkeypatch):
    """The trials that really run."""
    seen = []
    monkeypatch.setattr(higashinaka, "run_trial", lambda *job: seen.append(job) or run_trial(*job))
    return seen


def bow(table, folder, **changes):
    settings = QUICK | {"features": ["bow"], "executor": 1} | changes
    return dialact.reproduce("higashinaka", table, folder, **settings)["higashinaka"]


def test_every_table_and_plot_is_written(finished):
    folder, results = finished
    expected = {
        "higashinaka": "trials.csv scores.csv claims.csv table_3.csv table_4.csv scores.png",
        "crook": "runs.csv figure_6.csv table_2.csv table_3.csv measures.png",
    }
    for paper, names in expected.items():
        files = {path.name for path in (folder / paper).iterdir()}
        assert files == {"report.md", "settings.json", "finished", *names.split()}
        assert results[paper]._repr_markdown_() in (folder / paper / "report.md").read_text("utf-8")


def test_higashinakas_tables_summarise_the_trials(finished):
    tables = finished[1]["higashinaka"].tables
    trials = tables["trials"]
    assert trials.groupby("corpus").size().to_dict() == {"trains": 27, "$no labels$": 18}
    assert set(trials.query("method == 'kmeans'")["num_clusters"]) == {3}
    cell = "corpus == 'trains' and method == 'crp' and features == 'pos'"
    mean = tables["scores"].query(f"{cell} and measure == 'purity'")["mean"].item()
    assert mean == pytest.approx(trials.query(cell)["purity"].mean())
    assert tables["table_3"].groupby("act")["count"].sum().to_dict() == dict.fromkeys(LINES, 32)
    assert len(tables["table_4"]) == 12


def test_each_sample_shows_what_one_cluster_would_score(finished):
    header, labelled, *_, unlabelled = finished[1]["higashinaka"].sections[0].rows
    # Three acts of 32: all 3 × 496 true pairs are found, among 4,560.
    assert labelled[header.index("One cluster")] == f"0.333 / {2 * 1488 / (1488 + 4560):.3f}"
    assert unlabelled[header.index("One cluster")] == ""


def test_marks_and_verdicts_follow_the_t_tests():
    means = {"kmeans": 0.5, "crp": 0.7, "ihmm": 0.3}
    trials = pd.DataFrame(
        {"corpus": "c", "features": "bow", "method": method, "num_clusters": 3}
        | dict.fromkeys(higashinaka_tables.SCORE_NAMES, mean + noise)
        | {"ami": noise}
        for method, mean in means.items()
        for noise in (-0.01, 0, 0.01)
    )
    (section,) = higashinaka_tables.score_sections(higashinaka_tables.mean_scores(trials))
    assert section.rows[1] == ["Purity", "0.500†", "0.700*†", "0.300"]
    verdicts = list(higashinaka_tables.claims(trials)["verdict"])
    assert verdicts == ["holds", "holds", "undecided", "reversed", "reversed", "undecided"]


def test_crooks_tables_show_the_clusters_sorting_themselves(finished):
    tables = finished[1]["crook"].tables
    start, end = tables["figure_6"].query("corpus == 'trains'").to_dict("records")
    assert end["intra"] < start["intra"]
    assert end["purity"] > 0.95 > start["purity"]
    groups = [end[f"clusters: {group}"] for group in ("only user", "only system", "mixed")]
    assert sum(groups) == end["num_clusters"]
    assert tables["table_2"]["count"].sum() == 144
    specialised = tables["table_3"].set_index("act")
    assert specialised.loc["ask", ["speakers", "detail"]].tolist() == ["only user", "train"]


def test_users_labels_stay_text(finished):
    for paper in ("higashinaka", "crook"):
        assert r"=A1\|\<b\>\*x\*" in (finished[0] / paper / "report.md").read_text("utf-8")
        assert f"'{HOSTILE}" in set(pd.read_csv(finished[0] / paper / "table_3.csv")["act"])
        assert HOSTILE in set(finished[1][paper].tables["table_3"]["act"])


def test_an_interrupted_run_carries_on_to_the_same_tables(table, tmp_path, monkeypatch, calls):
    with ThreadPoolExecutor(2) as pool:
        unbroken = bow(table, tmp_path / "unbroken", executor=pool)

    def interrupt(samples, trial):
        if trial.number == 2:
            raise KeyboardInterrupt
        return run_trial(samples, trial)

    with monkeypatch.context() as patch:
        patch.setattr(higashinaka, "run_trial", interrupt)
        with pytest.raises(KeyboardInterrupt):
            bow(table, tmp_path)
    next((tmp_path / "higashinaka" / "finished").iterdir()).write_text('{"num_clus')
    calls.clear()
    resumed = bow(table, tmp_path)
    assert len(calls) == 3 + 1
    pd.testing.assert_frame_equal(resumed.tables["trials"], unbroken.tables["trials"])


def test_runs_with_other_settings_or_data_are_never_mixed(table, tmp_path, calls):
    bow(table, tmp_path, trials=1)
    with pytest.raises(InputError, match="different sweeps"):
        bow(table, tmp_path, trials=1, sweeps=4)
    unlabelled = table.drop(columns="act")
    with pytest.raises(InputError, match="different corpora"):
        bow(unlabelled, tmp_path, trials=1)
    bow(table, tmp_path, trials=2, overwrite=True)
    assert [trial.number for _, trial in calls] == [0, 0, 0, 1, 1, 1]
    bow(unlabelled, tmp_path, trials=1, overwrite=True)
    assert len(calls) == 8
    assert not (tmp_path / "higashinaka" / "scores.csv").exists()


def test_a_folder_of_other_files_is_left_alone(table, tmp_path):
    notes = tmp_path / "higashinaka" / "report.md"
    notes.parent.mkdir()
    notes.write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        bow(table, tmp_path)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("paper", "settings", "message"),
    [
        ("neither", {}, "paper must be"),
        ("crook", {"trials": 3}, "does not apply"),
        ("crook", {"moves": [-1]}, "moves must be"),
        ("crook", {"detail_column": "nope"}, "no column 'nope'"),
        ("higashinaka", {"trials": 0}, "trials must be"),
        ("higashinaka", {"features": ["cues"]}, "features must be"),
        ("higashinaka", {"features": ["pos"]}, "^corpus: .*need a tagger"),
        ("higashinaka", {"tagger": {"other": "tagged"}}, "'other'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(
    table, tmp_path, paper, settings, message
):
    with pytest.raises(InputError, match=message):
        dialact.reproduce(paper, table, tmp_path, **settings)
    assert not any(tmp_path.iterdir())


def test_the_command_runs_both_papers_on_a_file(table, tmp_path, command):
    table.rename(columns={"text": "said"}).to_csv(tmp_path / "calls.csv", index=False)
    flags = "--trials 1 --sweeps 2 --features bow --tagger calls=tagged --moves 300 --runs 1"
    words = ["reproduce", "both", str(tmp_path / "calls.csv"), "-o", str(tmp_path / "out")]
    _, printed, _ = command(
        *words, *flags.split(), "--sensitivity", "--text-column=said", "--seed=4"
    )
    assert "Tables 1 and 2: calls" in printed
    assert "Figure 6: calls" in printed
    assert json.loads((tmp_path / "out/crook/settings.json").read_text())["seed"] == 4
    changes = pd.read_csv(tmp_path / "out/crook/sensitivity.csv").set_index("variant")[
        "num_clusters"
    ]
    assert changes["concentration = 30.0"] > changes["concentration = 1.0"]
