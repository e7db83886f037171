import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialact.features.tokenise import split, tokenise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do you have it, or not?", "do you have it , or not ?"),
        ("I don’t know, uh-huh", "i don't know , uh-huh"),
        ("it´s ‘fine’", "it's ' fine '"),
        ("¿Qué? ¡Sí!", "¿ qué ? ¡ sí !"),
        ("que\u0301", "qué"),
        ("ＯＫ！？ ﬁne", "ok ! ? fine"),
        ("what??? no!!!", "what ? no !"),
        ("well… so.. and.", "well ... so ... and ."),
        ("at 10:30, for $3.50.", "at 10:30 , for $ 3.50 ."),
        ("yes,no.maybe", "yes , no . maybe"),
        ("sou-- south", "sou - south"),
        ("<Laughter> a<b", "<laughter> a < b"),
        ("NA null nan", "na null nan"),
        ("İyi", "iyi"),
        ("co\u00adop\u200bshop", "coop shop"),
        ("नमस्ते, क्या हाल है।", "नमस्ते , क्या हाल है ।"),
        ("مَرْحَبًا، كـــيف؟", "مَرْحَبًا ، كيف ؟"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("안녕하세요 반가워요", "안녕하세요 반가워요"),
        ("ok👍🏽👨‍👩‍👧🇯🇵1️⃣", "ok 👍🏽 👨‍👩‍👧 🇯🇵 1️⃣"),
        ("love it❤️ ❤", "love it ❤ ❤"),
    ],
)
def test_words_and_marks_are_kept_in_one_spelling(text, expected):
    assert tokenise([text]).to_lists() == [expected.replace("\ufe0f", "").split()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ｶﾞｲﾄﾞは東京ですか？", "ガイド は 東 京 で す か ?"),
        ("我要2张票。OK吗", "我 要 2 张 票 。 ok 吗"),
        ("ไปไหนมาครับ", "ไป ไห น มา ค รั บ"),
        ("ໄປໃສ", "ໄປ ໃສ"),
        ("ကျေးဇူး", "ကျေး ဇူး"),
    ],
)
def test_unspaced_scripts_are_never_left_as_sentences(text, expected):
    assert tokenise([text]).to_lists() == [expected.split()]


def test_texts_without_tokens_keep_their_rows():
    assert tokenise(["", "a", " \n", "\u200b", "a"]).to_lists() == [[], ["a"], [], [], ["a"]]
    assert tokenise([""]).to_lists() == [[]]
    assert tokenise([]).to_lists() == []


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text("ab A.'1\n\0<>?東ー👍\u0301") | st.text(), max_size=6))
def test_sharing_work_between_texts_changes_nothing(texts):
    texts = texts + texts[:2]
    assert tokenise(texts).to_lists() == [split(text.replace("\n", " ")) for text in texts]


def test_rows_stay_in_step_across_batches():
    texts = [f"w{number} ," * (number % 3) for number in range(1700)]
    assert tokenise(texts).to_lists() == [split(text) for text in texts]
