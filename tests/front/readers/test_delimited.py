import csv
import gzip
import io
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dialact.models.errors import InputError
from dialact.readers import read, read_table
from dialact.readers.formats import delimited, regular

HEADER = ["dialogue", "speaker", "text", "act"]
ROWS = [
    ["007", "Ann", "Hello, José; well?", "greet"],
    ["007", "Bob", 'He said "no"', ""],
    ["7", "NA", "NA", "null"],
    ["7", "Bob", "", "silence"],
    ["7", "NA", " =1+1 ", "sum"],
    ["7", "Bob", "two\nlines, here", "inform"],
]
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)


def saved(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


AS_PEOPLE_SAVE = {
    "clean": saved(),
    "tabs": saved(delimiter="\t"),
    "semicolons": saved(delimiter=";"),
    "bars": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "all quoted tabs": saved(quoting=csv.QUOTE_ALL, delimiter="\t"),
    "byte-order mark": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "windows": saved().replace("\n", "\r\n"),
    "old mac": saved().replace("\n", "\r"),
    "no last newline": saved()[:-1],
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "unusual sep line": "sep=~\n" + saved(delimiter="~"),
    "title": "Calls, March\n\n" + saved(delimiter=";"),
    "title that is a column name": saved([["Transcript", "", "", ""], [], HEADER, *ROWS]),
    "title with a stray quote": '"Calls\n' + saved(),
    "empty rows": saved([HEADER, [], *ROWS[:2], [""] * 4, [" "], *ROWS[2:], []]),
    "empty columns": saved([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "a separator after each row": saved([HEADER, *([*row, ""] for row in ROWS)]),
    "trimmed rows": saved([HEADER, ROWS[0], ROWS[1][:3], *ROWS[2:]]),
    "joined files": saved([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "other names": saved([[" Conversation ID", "ROLE", "Utterance ", "DialogueAct"], *ROWS]),
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE.values(), ids=AS_PEOPLE_SAVE)
@pytest.mark.parametrize("name", ["calls.csv", "CALLS.TXT"])
def test_a_file_as_people_save_it_gives_the_clean_result(write, content, name):
    corpus = read(write(name, content))
    assert corpus.table.to_numpy().tolist() == ROWS
    assert corpus.reference.tolist() == [0, -1, 2, 3, 4, 1]


def test_gzip_and_a_named_encoding_are_read(write):
    path = write("calls.tsv.gz", gzip.compress(saved(delimiter="\t").encode("utf-16")))
    assert read(path, encoding="utf-16").table.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2)])
def test_another_encoding_is_refused_with_the_line_and_the_flag(write, refusal, encoding, line):
    message = refusal(write("calls.csv", saved().encode(encoding)))
    assert f"line {line} " in message
    assert "--encoding" in message


def test_notes_count_what_was_left_out(write):
    corpus = read(write("a.csv", "Title\n" + AS_PEOPLE_SAVE["empty rows"]))
    assert corpus.notes[0] == "Left out: 1 line above a header, 4 empty rows."


def test_spaces_after_every_separator_are_not_text(write, spoken):
    path = write("a.csv", 'speaker, text\nAnn, "Yes, please"\nBob, No\n')
    assert spoken(read(path)) == [[("Ann", "Yes, please"), ("Bob", "No")]]


def test_commas_in_a_file_of_one_column_are_text(write, spoken):
    path = write("a.csv", 'text\nWell, yes\n"No, thanks"\ntext\n')
    assert spoken(read(path), "text") == [["Well, yes", "No, thanks", "text"]]


def test_a_very_long_turn_stays_whole_and_the_csv_limit_is_put_back(write):
    text, before = "word " * 50_000, csv.field_size_limit()
    assert read(write("a.csv", saved([["text"], [text]]))).table["text"][0] == text
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    "content",
    [
        'dialogue,speaker,text\n1,A,hi\n1,B,"never closed\n1,A,bye\n',
        'dialogue,speaker,text\n1,A,hi\n1,B,"opened\n1,A,"a, b"\n',
        'dialogue,speaker,text\n1,A,hi\n1,B,"opened\n2,C,so\n2,D,six feet 2"\n2,C,bye\n',
        'text,speaker\nhi,A\n"opened,B\nclosed",A\n',
        'id,text,speaker\nu1,hi,A\nu2,"opened,B\nu3,closed",A\n',
        'speaker\ttext\nA\t"say ""hi"""\nB\t"opened\nC\tclosed"\n',
        'speaker,text\nA,hi\nB,"Hello" she said\n',
    ],
)
def test_a_stray_quote_is_refused_with_its_line(write, refusal, content):
    assert "line 3: a quote opens" in refusal(write("a.csv", content))


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hello," she said', 'a 5" nail', '"Yes"'],
        ['"opened', "between", 'closed"', "after"],
        ['"never closed', "after"],
        ['"', "after", '"'],
    ],
)
def test_quotes_in_an_unquoted_tsv_are_text(write, texts):
    content = "speaker\ttext\tact\n" + "".join(f"A\t{text}\tx\n" for text in texts)
    corpus = read(write("a.tsv", content))
    assert corpus.table["text"].tolist() == texts
    assert any("line 2" in note for note in corpus.notes)


@pytest.mark.parametrize(
    "text", ["Primes:\n2, 3, 5, 7", "Dear all,\n\nYes, well, fine", "Rows:\na,b,c\nThat is all"]
)
def test_prose_over_several_lines_is_not_taken_for_swallowed_rows(write, text):
    path = write("a.csv", saved([HEADER[:3], ["1", "A", "hi"], ["1", "B", text]]))
    assert read(path).table["text"].tolist() == ["hi", text]


def test_the_quotes_option_settles_an_ambiguous_file(write):
    path = write("a.csv", 'speaker,text\nA,"one\nA,two"\n')
    assert read(path, quotes="text").table["text"].tolist() == ['"one', 'two"']
    assert read(path, quotes="spreadsheet").table["text"].tolist() == ["one\nA,two"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "has no utterances"),
        ("dialogue,text\n", "has no utterances"),
        ("dialogue,text\n1,\n", "no text in any row"),
        ("Title\nid;said\n1;hi\n2;ho\n", "no text column; its columns are 'id', 'said'"),
        ("dialogue,text\n1,hi\n1,well, yes\n", "line 3 has 3 cells where the header has 2"),
        ('dialogue,text\n1,"a\nb"\nbroken\n', "line 4 has 1 cell where"),
        ("dialogue,text,act\n1,hi,x\n1,well, yes,\n", "line 3 has 4 cells"),
        ("text,text\na,b\n", "two columns called 'text'"),
        ("Text,TEXT\na,b\n", "two text columns"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, refusal, content, expected):
    assert expected in refusal(write("a.csv", content))


def test_any_table_can_be_read_under_its_own_names(write):
    path = write("a.csv", "Scores\nCluster;gold\n01;NA\n2;\n")
    assert read_table(path).to_dict("list") == {"Cluster": ["01", "2"], "gold": ["NA", ""]}


TEXTS = st.lists(st.text('ab "\t,;|\n\u2028é', max_size=8), min_size=1, max_size=5)


@SEEDED
@given(TEXTS, st.sampled_from(",;\t"), st.permutations(range(3)))
def test_whatever_a_spreadsheet_writes_is_read_exactly_or_refused(write, texts, separator, columns):
    rows = [HEADER, ["d1", "X", "hello"], *(["d1", "X", text] for text in texts)]
    path = write("a.csv", saved([[row[at] for at in columns] for row in rows], delimiter=separator))
    assert read(path, quotes="spreadsheet").table["text"].tolist() == ["hello", *texts]
    try:
        assert read(path).table["text"].tolist() == ["hello", *texts]
    except InputError:
        assert any("\n" in text and separator in text for text in texts)


@SEEDED
@given(
    st.lists(st.text('ab "', max_size=5), min_size=2, max_size=6),
    st.sampled_from(",\t"),
    st.permutations(range(3)),
)
def test_unescaped_quotes_never_lose_a_row_silently(write, texts, separator, columns):
    rows = [HEADER, ["d0", "X", "hello"], *([f"d{n}", "Y", text] for n, text in enumerate(texts))]
    path = write("a.csv", "".join(separator.join(row[at] for at in columns) + "\n" for row in rows))
    try:
        outcome = read(path).table["speaker"].tolist()
    except InputError as error:
        outcome = "a line" if ", line " in str(error) else str(error)
    assert outcome in ("a line", ["X", *"Y" * len(texts)])


@SEEDED
@given(
    st.lists(st.lists(st.text('ab "\t,\n', max_size=4), min_size=2, max_size=4), max_size=5),
    st.sampled_from(",\t"),
    st.booleans(),
)
def test_the_quick_way_and_the_careful_way_agree_on_any_file(write, rows, separator, quoted):
    rows = [HEADER[:3], ["1", "A", "hi"], *(row[:3] if quoted else row for row in rows)]
    joined = "".join(separator.join(row) + "\n" for row in rows)
    path = write("a.csv", saved(rows, delimiter=separator) if quoted else joined)
    outcomes = []
    for smallest in (0, 10**9):
        with mock.patch.object(regular, "SMALLEST_FILE", smallest):
            try:
                corpus = read(path)
                outcomes.append((corpus.table.to_numpy().tolist(), corpus.notes))
            except InputError as error:
                outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE.values(), ids=AS_PEOPLE_SAVE)
def test_the_quick_way_gives_the_clean_result_too(write, content, monkeypatch):
    monkeypatch.setattr(regular, "SMALLEST_FILE", 0)
    assert read(write("calls.csv", content)).table.to_numpy().tolist() == ROWS


def test_a_regular_file_is_not_read_row_by_row(write, monkeypatch):
    monkeypatch.delattr(delimited, "read_grid")
    assert len(read(write("a.csv", saved([HEADER, *ROWS * 500], lineterminator="\r\n")))) == 3000
