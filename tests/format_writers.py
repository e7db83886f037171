"""A writer for each format. Each takes dialogues of (speaker, text), and returns files by name."""

import csv
import html
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

import openpyxl
import pandas as pd

START = datetime(2023, 12, 31, 23, 58, tzinfo=UTC)
COLUMNS = ["dialogue", "speaker", "text"]


def rows(dialogues):
    return [(f"d{n}", *turn) for n, turns in enumerate(dialogues) for turn in turns]


def timed(turns):
    return [(START + timedelta(seconds=50 * n), *turn) for n, turn in enumerate(turns)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def each_in_a_file(ending):
    def decorate(write):
        return lambda dialogues: {f"{n}{ending}": write(one) for n, one in enumerate(dialogues)}

    return decorate


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def delimited(dialogues, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([COLUMNS, *rows(dialogues)])
    return {"a.csv": text.getvalue()}


def workbook(dialogues):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [COLUMNS, *rows(dialogues)]:
        book.active.append(row)
    book.save(content)
    return {"a.xlsx": content.getvalue()}


def parquet(records):
    return {"a.parquet": pd.DataFrame(records).to_parquet()}


def flat(dialogues):
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows(dialogues)]


def openai(dialogues):
    return [
        {"messages": [{"role": who, "content": said} for who, said in one]} for one in dialogues
    ]


def responses(dialogues):
    call = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    return [
        {
            "input": [
                item
                for who, said in turns
                for item in ({"role": who, "content": [{"type": "input_text", "text": said}]}, call)
            ]
        }
        for turns in dialogues
    ]


def parallel(dialogues):
    return [
        dict(zip(("speakers", "utterances"), zip(*one, strict=True), strict=True))
        for one in dialogues
    ]


def threads(dialogues):
    """Write the newest first, with nothing but the replies to show the order."""
    records = [
        {"id": f"{d}x{n}", "parent_id": f"{d}x{n - 1}" if n else "", "author": who, "body": said}
        for d, turns in enumerate(dialogues)
        for n, (who, said) in reversed(list(enumerate(turns)))
    ]
    return {"a.csv": pd.DataFrame(records).to_csv(index=False)}


def convokit(dialogues):
    records = [
        {"id": n, "conversation_id": name, "speaker": who, "text": said, "meta": {}}
        for n, (name, who, said) in enumerate(rows(dialogues))
    ]
    return {"c/utterances.jsonl": lines(records), "c/index.json": "{}", "c/speakers.json": "{}"}


def chatgpt(dialogues):
    records = []
    for d, turns in enumerate(dialogues):
        nodes = {"-1": {"parent": None, "message": None}}
        for n, (who, said) in reversed(list(enumerate(turns))):
            for key, text in ((str(n), said), (f"old{n}", "Retried.")):
                content = {"content_type": "text", "parts": [text]}
                message = {"author": {"role": who}, "content": content}
                nodes[key] = {"parent": str(n - 1), "message": message}
        records.append({"id": d, "mapping": nodes, "current_node": str(len(turns) - 1)})
    return {"a.zip": zipped({"conversations.json": json.dumps(records), "user.json": '{"id": 1}'})}


def claude(dialogues):
    def message(who, said):
        blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": said}]
        return {"sender": who, "text": f"Hm. {said}", "content": blocks}

    records = [
        {"uuid": f"c{d}", "chat_messages": [message(*turn) for turn in turns]}
        for d, turns in enumerate(dialogues)
    ]
    return {"conversations.json": json.dumps(records), "users.json": '[{"uuid": 1}]'}


def telegram(dialogues):
    def message(time, who, said):
        pieces = [said[:2], {"type": "bold", "text": said[2:]}]
        return {"id": 1, "type": "message", "date": str(time), "from": who, "text": pieces}

    chats = [
        {"id": d, "messages": [message(*turn) for turn in timed(turns)]}
        for d, turns in enumerate(dialogues)
    ]
    return {"result.json": json.dumps({"about": "An export", "chats": {"list": chats}})}


def slack(dialogues):
    ids = {who: f"U{n}" for n, (_, who, _) in enumerate(rows(dialogues))}
    days = {}
    for d, turns in enumerate(dialogues):
        for time, who, said in timed(turns):
            text, stamp = html.escape(said, quote=False), f"{time.timestamp():.6f}"
            message = {"type": "message", "user": ids[who], "text": text, "ts": stamp}
            days.setdefault(f"c{d}/{time:%Y-%m-%d}.json", []).append(message)
    files = days | {"users.json": [{"id": id, "name": who} for who, id in ids.items()]}
    return {"a.zip": zipped({name: json.dumps(value) for name, value in files.items()})}


def messenger(dialogues):
    files = {}
    for d, turns in enumerate(dialogues):
        messages = [
            {
                "sender_name": who.encode().decode("latin-1"),
                "timestamp_ms": int(time.timestamp() * 1000),
                "content": said.encode().decode("latin-1"),
            }
            for time, who, said in reversed(timed(turns))
        ]
        for number, start in enumerate(range(0, len(messages), 3), 1):
            piece = {"messages": messages[start : start + 3], "thread_path": f"inbox/t{d}"}
            files[f"inbox/t{d}/message_{number}.json"] = json.dumps(piece)
    return files


@each_in_a_file(".json")
def discord(turns):
    messages = [
        {"type": "Reply", "timestamp": time.isoformat(), "content": said, "author": {"name": who}}
        for time, who, said in timed(turns)
    ]
    return json.dumps({"channel": {"id": "1"}, "messages": messages})


@each_in_a_file(".json")
def whisper(turns):
    segments = [
        {"start": n, "end": n + 1, "text": f" {said}", "speaker": who, "tokens": [1, 2]}
        for n, (who, said) in enumerate(turns)
    ]
    return json.dumps({"text": "All of it.", "segments": segments})


def log(line, head=""):
    """Return the writer of a text file with one piece of text for each turn."""

    @each_in_a_file(".txt")
    def write(turns):
        return head + "".join(line(n, *turn) + "\n" for n, turn in enumerate(timed(turns), 1))

    return write


def cue(n, mark):
    return f"\n{n}\n00:00:{n:02}{mark}000 --> 00:00:{n + 1:02}{mark}000\n"


ANY_TEXT = {
    "csv": lambda dialogues: delimited(dialogues, ","),
    "tsv": lambda dialogues: delimited(dialogues, "\t"),
    "excel": workbook,
    "json": lambda dialogues: {"a.json": json.dumps(flat(dialogues))},
    "json lines": lambda dialogues: {"a.jsonl": lines(flat(dialogues))},
    "parquet": lambda dialogues: parquet(flat(dialogues)),
    "openai": lambda dialogues: {"a.jsonl": lines(openai(dialogues))},
    "openai in parquet": lambda dialogues: parquet(openai(dialogues)),
    "responses": lambda dialogues: {"a.jsonl": lines(responses(dialogues))},
    "responses in parquet": lambda dialogues: parquet(responses(dialogues)),
    "parallel lists": lambda dialogues: {"a.json": json.dumps(parallel(dialogues))},
    "parallel lists in parquet": lambda dialogues: parquet(parallel(dialogues)),
    "threads": threads,
    "convokit": convokit,
    "chatgpt": chatgpt,
    "claude": claude,
    "telegram": telegram,
    "slack": slack,
    "messenger": messenger,
    "discord": discord,
    "whisper": whisper,
    "whatsapp on android": log(
        lambda _, at, who, said: f"{at:%m/%d/%y, %I:%M\u202f%p} - {who}: {said}"
    ),
    "whatsapp on ios": log(lambda _, at, who, said: f"[{at:%d.%m.%y, %H:%M:%S}] {who}: {said}"),
    "zoom": log(
        lambda _, at, who, said: f"{at:%X} From {who} to Everyone:\n\t" + said.replace("\n", "\n\t")
    ),
    "zoom's cloud": log(lambda _, at, who, said: f"{at:%X}\t{who}:\t{said}"),
}
ONE_LINE = {
    "plain": log(lambda _, at, who, said: f"{who}: {said}"),
    "plain with times": log(lambda _, at, who, said: f"[{at:%X}] {who}: {said}"),
    "plain with tabs": log(lambda _, at, who, said: f"{who}\t{said}"),
    "irc": log(lambda _, at, who, said: f"[{at:%H:%M}] <{who}> {said}"),
    "srt": log(lambda n, at, who, said: f"{cue(n, ',')}{who}: {said}"),
    "vtt": log(lambda n, at, who, said: f"{cue(n, '.')}<v {who}>{html.escape(said)}", "WEBVTT\n"),
}
WORDS_ONLY = {
    "chat": log(lambda _, at, who, said: f"*{who}:\t{said}", "@UTF8\n@Begin\n"),
}
