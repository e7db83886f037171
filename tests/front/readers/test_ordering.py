import numpy as np
import pandas as pd
import pytest

from dialact.models.errors import InputError
from dialact.readers import as_corpus

ASCENDING = [
    ("turn", ["2", "9", "10", "100"]),
    ("turn", ["t2", "t9", "t10", "t100"]),
    ("start", ["-1", "2.25", "2.5", "10"]),
    ("start", ["1,5", "2,25", "10", "1.000,5"]),
    ("start", ["0:09", "9:59.5", "59:30", "1:00:05"]),
    ("time", ["12:05 AM", "9:30 am", "12:10 PM", "1:00 PM"]),
    ("Timestamp", ["2024-01-02T11:00+02:00", "2024-01-02T10:00Z", "2024-01-03", "2025-01-01"]),
    ("timestamp", ["9/1/24 9:04", "9/1/24 10:00", "13/1/24 8:00", "1/2/24 8:00"]),
    ("timestamp", ["1/9/2024 9:04 AM", "1/9/2024 1:00 PM", "1/13/2024", "2/1/2024"]),
    ("date", ["2024/1/9", "2024/1/10", "2024/2/1", "2024/10/1"]),
    (
        "created_at",
        ["Jan 9, 2024", "Feb 1, 2024", "2 April 2024", "Mon Dec 02 10:00:00 +0000 2024"],
    ),
    ("timestamp", list(pd.date_range("2024-01-01", periods=4, freq="90min", tz="Asia/Tokyo"))),
    ("onset", list(pd.to_timedelta([2, 9, 10, 100], unit="s"))),
]


def order_of(columns, **options):
    size = len(next(iter(columns.values())))
    return as_corpus(pd.DataFrame({"text": ["x"] * size, **columns}), **options).order.tolist()


@pytest.mark.parametrize(("name", "values"), ASCENDING)
def test_positions_and_times_sort_by_value(name, values):
    assert order_of({name: [values[at] for at in (2, 0, 3, 1)]}) == [1, 3, 0, 2]


@pytest.mark.parametrize("seed", range(20))
def test_any_shuffle_of_the_rows_gives_the_same_dialogues(seed, spoken):
    rng = np.random.default_rng(seed)
    dialogues = [[f"{d} {n}" for n in range(rng.integers(1, 15))] for d in range(5)]
    rows = [(text[0], text[2:], text) for dialogue in dialogues for text in dialogue]
    frame = pd.DataFrame(rows, columns=["dialogue", "turn", "text"]).sample(
        frac=1, random_state=rng
    )
    corpus = as_corpus(frame)
    assert sorted(spoken(corpus, "text")) == dialogues
    assert corpus.table["text"].tolist() == frame["text"].tolist()


def test_ties_keep_the_inputs_order_or_its_reverse_if_the_newest_is_first():
    assert order_of({"time": ["10:01", "10:01", "10:00", "10:02"]}) == [2, 0, 1, 3]
    assert order_of({"time": ["10:02", "10:01", "10:01", "10:00"]}) == [3, 2, 1, 0]


def test_a_date_comes_before_a_time():
    dates = ["2024-01-02", "2024-01-01", "2024-01-01"]
    assert order_of({"time": ["08:00", "23:00", "05:00"], "date": dates}) == [2, 1, 0]


def test_a_chat_that_passes_midnight_stays_in_order():
    assert order_of({"time": ["23:58", "23:59", "00:01"]}) == [0, 1, 2]


def test_flaws_that_do_not_affect_the_order_are_no_error():
    assert order_of({"turn": ["1", "", "3"]}) == [0, 1, 2]
    assert order_of({"date": ["01/02/2024", "02/01/2024"]}) == [0, 1]
    assert order_of({"turn": ["user", "agent"]}) == [0, 1]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"turn": ["1200", "n/a", "1"]}, "row 2: the 'turn' value 'n/a' is not a number"),
        ({"date": ["03/03/2024", "01/02/2024", "02/01/2024"]}, "'01/02/2024' can be read in two"),
        ({"turn": ["3", "1.200", "2"]}, "row 2: the 'turn' value '1.200' can be read in two"),
        ({"turn": [1, 2, 3, 1, 2]}, "row 4: 'turn' starts again"),
    ],
)
def test_an_order_in_doubt_is_refused_and_can_be_switched_off(columns, expected):
    with pytest.raises(InputError, match=expected):
        order_of(columns)
    order = order_of(columns, order_column="none")
    assert order == sorted(order)


def test_a_chosen_column_is_sorted_by_without_question():
    assert order_of({"turn": [1, 2, 1, 2]}, order_column="turn") == [0, 2, 1, 3]
    with pytest.raises(InputError, match="not a number"):
        order_of({"rank": ["high", "low"]}, order_column="rank")


NIGHT = ["22:00", "23:30", "02:00", "07:00"]


@pytest.mark.parametrize(
    "columns",
    [
        {"time": ["11:00", "12:59", "1:00", "3:00"]},
        {"time": ["10:15:00 PM", "11:59:00 PM", "7:00:00 AM"]},
        {"time": NIGHT},
        {"time": NIGHT, "date": ["2024-03-14"] * 4},
        {"time": ["17:00", "18:30", "09:00", "09:05", "09:10"]},
        {"time": ["17:00", "09:00"]},
        {"time": ["09:00", "17:00", "09:05", "16:00", "08:30"]},
        {"timestamp": ["3/14/24 9:00", "3/14/24 4:00", "3/15/24 8:00"]},
        {"time": [2330, 2359, 1, 15]},
        {"time": [3.2, 1.1, 5.0, 0.7]},
        {"timestamp": ["3/14/24 12:59", "3/14/24 1:00", "3/14/24 1:01"]},
        {"timestamp": ["2024-11-03 01:50", "2024-11-03 01:58", "2024-11-03 01:05"]},
        {"timestamp": ["Dec 31 23:59", "Jan 1 00:01"]},
        {"timestamp": ["Mar 4 2024 16:00 IST", "Mar 4 2024 12:00 BST"]},
        {
            "timestamp": [
                "Mon Mar 04 2024 16:00:00 GMT+0100 (CET)",
                "Mon Mar 04 2024 15:30:00 GMT+0000",
            ]
        },
        {"date": ["12/31/99", "1/1/00"]},
        {"date": ["24/12/31", "25/01/01"]},
        {"date": ["31-Dec-99", "01-Jan-00"]},
        {"turn": ["1.8", "1.9", "1.10", "1.11", "2.1"]},
        {"turn": ["1", "1.25", "1.5", "2"]},
        {"turn_id": ["9f3a", "12e4", "03bc", "77aa"]},
        {"utterance_id": [907, 12, 455]},
        {"message_id": [1200000000000000907, 1200000000000000012]},
        {"start": [0, 5, 9, 14, 0, 4, 8, 12]},
    ],
)
def test_rows_that_may_be_in_the_right_order_stay_in_it(columns):
    order = order_of(columns)
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"turn": ["1.10", "1.9.1", "1.2.3"]}, [2, 1, 0]),
        ({"turn": [1200000000000000002, 1200000000000000001, 1200000000000000003]}, [1, 0, 2]),
        ({"utterance_id": ["d1_u10", "d1_u9", "d1_u11"]}, [1, 0, 2]),
        ({"turn": [2, 1, 2, 1], "utterance_index": [1, 2, 2, 1]}, [3, 1, 0, 2]),
        ({"turn": [2, 1, 2, 1], "timestamp": [3e9, 2e9, 4e9, 1e9]}, [3, 1, 0, 2]),
        ({"time": ["00:02", "00:01", "23:59"]}, [2, 1, 0]),
        ({"date": ["1/1/00", "12/31/99", "1/13/00"]}, [1, 0, 2]),
        ({"timestamp": ["4 Mar 2024 10:30 GMT-0500", "4 Mar 2024 16:00 GMT+0100"]}, [1, 0]),
        ({"timestamp": ["4 Mar 2024 08:30 PST", "4 Mar 2024 11:00 EST"]}, [1, 0]),
        ({"start": [0, 5, 9, 2, 7], "speaker": list("AAABB")}, [0, 3, 1, 4, 2]),
        ({"start": ["00:00:01", "02:00:00", "00:00:05"], "speaker": list("AAB")}, [0, 2, 1]),
    ],
)
def test_a_column_that_leaves_no_doubt_sorts_the_rows(columns, expected):
    assert order_of(columns) == expected


def test_a_column_in_doubt_is_noted_and_sorts_when_chosen():
    frame = pd.DataFrame({"text": list("abc"), "time": [3.2, 1.1, 5.0]})
    assert "--order-column time" in as_corpus(frame).notes[-1]
    assert as_corpus(frame, order_column="time").order.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    "clock", ["%H:%M", "%I:%M", "%I:%M:%S %p", "%m/%d/%y %I:%M", "%d.%m.%y %H:%M"]
)
def test_a_log_in_order_is_never_rearranged_whatever_its_clock(clock):
    rng = np.random.default_rng(0)
    for _ in range(25):
        start = pd.Timestamp("1999-12-31") + pd.Timedelta(minutes=int(rng.integers(1440)))
        times = start + pd.to_timedelta(rng.integers(0, 90, rng.integers(2, 20)).cumsum(), "min")
        assert order_of({"time": list(times.strftime(clock))}) == list(range(len(times))), times
