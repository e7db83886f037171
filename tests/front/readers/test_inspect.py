from dialact.readers import inspect


def test_the_command_shows_the_columns_the_notes_and_the_first_dialogue(write, command):
    path = write(
        "a.csv",
        "Call ID,role,body,turn,da,mood\n7,B,Yes,2,agree,x\n7,A,Tea?\x1b[2J,1,ask,y\n8,A,No,1,,z\n",
    )
    status, output, _ = command("inspect", path)
    assert status == 0
    assert output.splitlines() == [
        "Read as     CSV",
        "Utterances  3, from 'body'",
        "Dialogues   2, from 'Call ID': 1 to 2 utterances, median 2",
        "Speakers    2, from 'role': A (2), B (1)",
        "Order       by 'turn'",
        "Labels      2, from 'da': agree (1), ask (1)",
        "Also kept   turn, mood",
        "",
        f"Put the rows in the order of 'turn' ({path}).",
        "",
        "The first dialogue, 7:",
        "  A  ask    Tea?\\x1b[2J",
        "  B  agree  Yes",
    ]


def test_several_formats_are_counted_and_a_long_dialogue_is_cut(write, tmp_path):
    write("a.txt", "".join(f"3/14/24, 9:00 - Ann: {n}\n" for n in range(30)))
    write("b.txt", "Ann: Hi\n")
    inspection = inspect(tmp_path)
    assert inspection.formats == {"a WhatsApp chat": 1, "a plain transcript": 1}
    assert str(inspection).endswith("  Ann  11\n  ... and 18 more")
