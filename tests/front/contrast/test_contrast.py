import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up_fits import AWKWARD, awkward_fit, settled_fit, table_of

from dialact.contrast import contrast, draw_audit
from dialact.contrast.periods import periods_of
from dialact.models.errors import InputError
from dialact.tables import write_table


def shares_of(result):
    return result.shares.pivot(index="act", columns="group", values="share")


def answers(fit, questions):
    return dict(zip(questions["row"], fit.corpus.table["truth"][questions["row"]], strict=True))


def test_shares_and_transitions_are_those_of_the_assignments(calls):
    result, table = contrast(calls, "team", speakers="agnes"), calls.assignments
    table["before"] = table.groupby("dialogue")["cluster"].shift(fill_value="(start)")
    agent = table[table["speaker"] == "Agnes"]
    expected = pd.crosstab(agent["cluster"], agent["team"], normalize="columns")
    np.testing.assert_allclose(shares_of(result), expected)
    moves = agent.groupby(["team", "before"])["cluster"].value_counts(normalize=True)
    assert len(result.transitions) == 12
    for row in result.transitions.itertuples():
        blue, red = (moves.get((team, row.act, row.next), 0) for team in ("blue", "red"))
        assert (row.group_share, row.difference) == pytest.approx((blue, blue - red))
    assert set(result.differences.query("notable")["act"]) == {"ask", "tell"}
    assert "model's acts, with no audit" in repr(result)
    assert not contrast(calls, "team", speakers="Carlos").differences["notable"].any()


def test_examples_are_real_rows_of_their_act_and_group(calls):
    result, table = contrast(calls, "team"), calls.assignments
    examples, rows = result.examples, table.iloc[result.examples["row"]]
    assert examples["text"].tolist() == rows["text"].tolist()
    assert examples["group"].tolist() == rows["team"].tolist()
    assert (
        examples["next"].replace("", np.nan).fillna(examples["act"]).tolist()
        == rows["cluster"].tolist()
    )
    assert set(examples.query("next == ''")["act"]) == set(
        result.differences.query("notable")["act"]
    )
    moves = result.transitions.query("notable")
    assert 0 < len(moves) == len(examples.query("next != ''").groupby(["act", "next"]))


def test_positions_show_where_an_act_falls():
    fit = settled_fit(table_of(["hi", "so", "so", "bye"] * 8, 4), [1, 0, 0, 2] * 8)
    positions = contrast(fit, np.arange(32) // 16).positions.query("act == '1'")
    assert positions[["position", "share"]].to_numpy().tolist() == [[0.25, 0.5], [0.75, 0]] * 2


def test_groups_can_be_given_in_any_form_and_any_spelling(calls):
    table = calls.assignments
    messy = table["team"].mask(table.index % 7 == 0, " " + table["team"].str.upper())
    expected = contrast(calls, "team").differences
    by_name = dict(zip(table["dialogue"], table["team"], strict=True))
    for by in (
        "TEAM",
        by_name,
        pd.Series(by_name).rename(str.upper),
        messy,
        messy[::-1],
        messy.tolist(),
    ):
        pd.testing.assert_frame_equal(contrast(calls, by).differences, expected)


def test_groups_are_in_their_natural_order_and_empty_ones_are_left_out(calls):
    number = calls.assignments["dialogue"].str[5:].astype(int) % 4
    result = contrast(calls, number.map({0: "team 10", 1: "team 9", 2: " "}))
    assert result.groups[["group", "dialogues"]].to_numpy().tolist() == [
        ["team 9", 15],
        ["team 10", 15],
    ]
    assert result.notes == ("Left out 900 utterances with no dialogue.",)
    ranked = pd.Categorical(calls.assignments["team"], ["red", "blue"])
    assert contrast(calls, ranked).differences["group"][0] == "red"


@pytest.mark.parametrize(
    ("dates", "period", "expected"),
    [
        (
            ["2024-03-31T23:30:00-05:00", "2024/4/1 9:00", "2024-05"],
            "month",
            "2024-03 2024-04 2024-05",
        ),
        (["31/03/2024", "01.04.24 10:00"], "month", "2024-03 2024-04"),
        (["3/31/2024 9:00 PM", "4/1/99"], "quarter", "2024-Q1 1999-Q2"),
        (["01/02/2024", "03/04/2025"], "year", "2024 2025"),
        (
            ["31 March 2024 23:30 -0500", "Apr 1, 2024", "2024年5月2日"],
            "day",
            "2024-03-31 2024-04-01 2024-05-02",
        ),
        (["1711929600", "1711929600000", "20241230"], "week", "2024-W14 2024-W14 2025-W01"),
    ],
)
def test_dates_fall_in_the_period_that_they_are_written_in(dates, period, expected):
    assert periods_of(pd.Series(dates, dtype=object), period, "day").tolist() == expected.split()


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["2024-01-02", "soon"], "'soon' in 'day' does not tell its month"),
        (["2024", "2025"], "does not tell"),
        (["10:30", "17"], "does not tell"),
        (["31/03/2024", "03/31/2024"], "does not tell"),
    ],
)
def test_dates_are_never_guessed(dates, message):
    with pytest.raises(InputError, match=message):
        periods_of(pd.Series(dates, dtype=object), "month", "day")


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ("colour", {}, "no column 'colour'; choose from 'dialogue'"),
        ("dialogue", {}, "60 groups, and at most 40"),
        ("speaker", {"speakers": "Agnes"}, "needs two groups"),
        ("team", {"speakers": ["Bob"]}, "The corpus has 'Agnes', 'Carlos'"),
        ("team", {"among": []}, "No row is left"),
        ("day", {"period": "decade"}, "choose from day, week"),
        ([1, 2], {}, "each of the 1,800 rows"),
        ({"nobody": 1}, {}, "such as 'call-0'"),
    ],
)
def test_what_cannot_be_compared_is_refused_in_one_line(calls, by, options, message):
    with pytest.raises(InputError, match=message):
        contrast(calls, by, **options)


def test_a_lone_dialogue_has_a_share_but_no_certainty(calls):
    result = contrast(calls, {"call-0": "lone", "call-1": "rest", "call-3": "rest"})
    lone = result.shares.query("group == 'lone'")
    np.testing.assert_allclose(lone[["low", "high"]], [[0, 1]] * 3, atol=1e-9)
    assert "nothing can be notable for lone" in " ".join(result.notes)


def test_any_small_contrast_is_consistent_and_has_a_page():
    rng = np.random.default_rng(0)
    for size in (2, 3, 9, 40, 150):
        table = table_of(["word", *rng.choice(["a b", "c", ""], size - 1)], rng.integers(1, 9))
        fit = settled_fit(table, rng.integers(5, size=size))
        result = contrast(fit, [0, 1, *rng.integers(rng.integers(2, 9), size=size - 2)])
        assert result.shares.groupby("group")["share"].sum().tolist() == pytest.approx(
            [1] * len(result.groups)
        )
        assert result.shares.eval("0 <= low <= share <= high <= 1").all()
        for found in (result.differences, result.transitions):
            assert found.eval("-1 <= low <= difference <= high <= 1").all()
        assert "nan" not in result.to_html()


def test_an_audit_is_balanced_nested_and_laid_out_as_suggestions_are(calls):
    table = calls.assignments
    chosen = (table["speaker"] == "Agnes") & ((table["team"] == "blue") | (table["place"] == 0))
    small, large = (draw_audit(calls, size, "team", among=chosen) for size in (40, 100))
    assert list(large.columns) == list(calls.suggest(1).columns)
    assert large["row"].is_unique
    assert chosen[large["row"]].all()
    assert small["row"].tolist() == large["row"].tolist()[:40]
    assert table["team"][small["row"]].value_counts().tolist() == [20, 20]
    assert table["team"][large["row"]].value_counts().tolist() == [70, 30]


def test_an_audit_finds_a_difference_that_the_model_cannot_see(calls):
    blind = calls.merge("ask", "tell").rename({0: "talk"})
    assert not contrast(blind, "team", speakers="Agnes").differences["notable"].any()
    labels = answers(calls, draw_audit(blind, 300, "team", speakers="Agnes"))
    labels[next(iter(labels))] = labels[next(iter(labels))].upper()
    result = contrast(blind, "team", speakers="Agnes", audit=labels)
    truth = contrast(calls, "team", speakers="Agnes")
    np.testing.assert_allclose(shares_of(result), shares_of(truth), atol=0.08)
    assert set(result.differences.query("notable")["act"]) == {"ask", "tell"}
    assert set(result.examples.query("next == ''")["row"]) <= set(labels)
    assert "audit of 300 random rows" in result.describes


def test_taught_rows_are_known_and_never_audit_the_model(calls):
    first = answers(calls, draw_audit(calls, 60, "team"))
    taught = calls.teach(first)
    with pytest.raises(InputError, match="taught cannot audit"):
        contrast(taught, "team", audit=first)
    everything = answers(calls, draw_audit(taught, 10_000, "team"))
    assert len(everything) == 1800 - 60
    result = contrast(taught, "team", audit=everything)
    np.testing.assert_allclose(shares_of(result), shares_of(contrast(calls, "team")), atol=1e-9)


def test_an_audit_that_is_not_random_in_these_groups_is_refused(calls):
    table = calls.assignments
    for rows in (
        draw_audit(calls, 200, "team", speakers="Agnes")["row"],
        table.index[table["truth"] != "agree"][::5],
        table.index[:200],
    ):
        with pytest.raises(InputError, match="not a random sample"):
            contrast(calls, "team", audit=table["truth"][rows].to_dict())


@pytest.mark.parametrize("options", [{"by": "team"}, {"by": "day", "period": "month"}])
def test_each_figure_names_the_acts_and_the_groups(calls, options):
    result = contrast(calls, **options)
    for figure in (result.plot_shares(), result.plot_positions(), result.plot_flow()):
        texts = " ".join(ElementTree.fromstring(figure.to_svg()).itertext())
        assert re.search(r"\b(ask|tell)\b", texts)
        assert re.search("blue|2024-0", texts)
    with pytest.raises(InputError, match="no group 'green'"):
        result.plot_flow("green")


def test_users_text_stays_text_in_a_page_and_a_notebook():
    result = contrast(awkward_fit(), "speaker")
    for page in (result.to_html(), result._repr_html_()):
        assert "&lt;/script&gt;" in page
        assert not re.search("<script|<img|\x1b", page)
    assert result.examples["text"].isin(AWKWARD).all()


def test_a_contrast_without_text_has_no_word_and_no_name(calls, tmp_path):
    result, private = contrast(calls, "speaker"), "Agnes|Carlos|what about|call-"
    assert len(set(re.findall(private, result.to_html()))) == 4
    result.save(tmp_path)
    with pytest.raises(InputError, match="exists"):
        result.save(tmp_path, text=False)
    result.save(tmp_path, text=False, overwrite=True)
    written = "".join(path.read_text("utf-8") for path in tmp_path.iterdir())
    assert not re.search(private, written)
    assert "voice B" in written


@pytest.fixture(scope="module")
def folder(calls, tmp_path_factory):
    calls.save(folder := tmp_path_factory.mktemp("fit"), report=False)
    return folder


def test_the_command_writes_a_page_and_tables_for_groups_from_another_table(
    calls, folder, command, tmp_path
):
    teams = calls.assignments[["dialogue", "team"]].drop_duplicates()
    teams.set_axis(["Call ID", "Side"], axis=1).to_csv(tmp_path / "teams.csv", sep=";", index=False)
    flags = ("--by", "side", "--table", tmp_path / "teams.csv", "--speakers", "Agnes")
    status, printed, _ = command("contrast", folder, *flags, "-o", tmp_path / "out")
    assert (status, "Notable differences in 2 acts" in printed) == (0, True)
    expected = contrast(calls, "team", speakers="Agnes").differences
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "differences.csv"), expected)
    assert "Acts by" in (tmp_path / "out" / "contrast.html").read_text("utf-8")
    status, _, error = command(
        "contrast", folder, *flags, "-o", folder / "report.html", "--overwrite"
    )
    assert (status, "saved fit" in error) == (2, True)


def test_an_audit_can_begin_in_a_spreadsheet_and_go_on_in_the_terminal(
    calls, folder, command, tmp_path, monkeypatch
):
    sheet, flags = tmp_path / "audit.xlsx", (folder, "--by", "team")
    assert command("audit", *flags, "-n", 40, "-o", sheet)[0] == 0
    questions = pd.read_excel(sheet, engine="openpyxl")
    assert "guess" not in questions
    labels = answers(calls, questions)
    write_table(questions.assign(label=[*labels.values()][:25] + [""] * 15), sheet)
    assert "exists" in command("audit", *flags, "-o", sheet)[2]
    assert "not in this audit" in command("audit", *flags, "--seed", 1, "-o", sheet, "--ask")[2]

    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*labels.values()][25:28]) + "\n"))
    assert "28 of the 40 rows" in command("audit", *flags, "-n", 40, "-o", sheet, "--ask")[1]
    assert command("contrast", *flags, "--audit", sheet, "-o", tmp_path / "out.xlsx")[0] == 0
    expected = contrast(calls, "team", audit=dict([*labels.items()][:28])).shares
    pd.testing.assert_frame_equal(
        pd.read_excel(tmp_path / "out.xlsx", "shares", engine="openpyxl"), expected
    )
    assert (
        "among the inputs"
        in command("contrast", *flags, "--audit", sheet, "-o", sheet, "--overwrite")[2]
    )
