"""A synthetic corpus of telephone calls to a bicycle shop, generated from a seed.

Its text and its labels are made by the rules here. No person spoke or labelled any of it.
"""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import pandas as pd

NOTICE = "The demo corpus is synthetic: a program generated both its text and its labels."

AGENT, CUSTOMER = "agent", "customer"
_LISTENER = {AGENT: CUSTOMER, CUSTOMER: AGENT}

Phrases = Mapping[str, Sequence[str]]


def generate(num_dialogues: int = 120, seed: int = 0) -> pd.DataFrame:
    """Return calls with the columns ``dialogue``, ``speaker``, ``text`` and ``act``."""
    grammar = tomllib.loads((files("dialact.datasets") / "demo.toml").read_text(encoding="utf-8"))
    rng = random.Random(seed)
    rows = [
        (f"call-{number:03}", *row)
        for number in range(1, num_dialogues + 1)
        for row in _Call(grammar, rng).play()
    ]
    return pd.DataFrame(rows, columns=["dialogue", "speaker", "text", "act"])


class _Call:
    """One call, as exchanges that may be skipped, repeated or interrupted."""

    def __init__(self, grammar: Mapping[str, Any], rng: random.Random) -> None:
        self.grammar, self.rng = grammar, rng
        self.phrases = dict(grammar["phrases"])
        for name, values in grammar["facts"].items():
            self.phrases[name] = [self.expand(values)]
        self.rows: list[tuple[str, str, str]] = []

    def play(self) -> list[tuple[str, str, str]]:
        """Return the speaker, text and act of each utterance."""
        reason = self.rng.choice(list(self.grammar["reasons"].values()))
        self.open(reason)
        for question in self.rng.sample(self.grammar["agent_questions"], self.rng.randint(1, 4)):
            self.ask(AGENT, question)
        self.negotiate(reason)
        for question in self.rng.sample(self.grammar["customer_questions"], self.rng.randint(0, 3)):
            self.ask(CUSTOMER, question)
        self.close()
        return self.rows

    def open(self, reason: Phrases) -> None:
        self.say(AGENT, "greeting", "{welcome}")
        self.say(AGENT, "offer_help", "{offer_help}", chance=0.75)
        self.say(CUSTOMER, "greeting", "{greeting}", chance=0.7)
        self.say(CUSTOMER, "request", *reason["request"])
        for remark in self.rng.sample(reason["remark"], self.rng.randint(0, 2)):
            self.say(AGENT, "acknowledge", "{acknowledge}", chance=0.35)
            self.say(CUSTOMER, "statement", remark)
        if not (reason["is_complaint"] and self.say(AGENT, "apology", "{apology}", chance=0.45)):
            self.say(AGENT, "acknowledge", "{acknowledge}", chance=0.6)

    def ask(self, asker: str, question: Phrases) -> None:
        answerer = _LISTENER[asker]
        act = "open_question" if "answer" in question else "yes_no_question"
        self.say(asker, act, *question["ask"])
        if self.say(answerer, "check", "{pardon}", chance=0.1):
            self.say(asker, act, *question["ask"])
        self.say(answerer, "hold", "{hold}", chance=0.15)
        if "answer" in question:
            self.say(answerer, "statement", *question["answer"])
            if self.say(asker, "check", *question["check"], chance=0.35):
                self.say(answerer, "yes", "{yes}")
        else:
            if not self.say(answerer, "yes", "{yes}", chance=0.55):
                self.say(answerer, "no", "{no}")
            self.say(answerer, "statement", *question["detail"], chance=0.4)
        if not self.say(asker, "thanks", "{thanks}", chance=0.12):
            self.say(asker, "acknowledge", "{acknowledge}", chance=0.65)

    def negotiate(self, reason: Phrases) -> None:
        if self.say(AGENT, "hold", "{hold}", chance=0.55):
            self.say(CUSTOMER, "acknowledge", "{acknowledge}", chance=0.6)
            self.say(AGENT, "thanks", "{thanks_for_waiting}", chance=0.3)
        if self.say(AGENT, "statement", "{bad_news}", chance=0.25):
            self.say(AGENT, "apology", "{apology}", chance=0.6)
        self.say(AGENT, "offer", *reason["offer"])
        while self.say(CUSTOMER, "no", "{decline}", chance=0.25):
            self.say(AGENT, "acknowledge", "{acknowledge}", chance=0.5)
            self.phrases["day"] = [self.expand(self.grammar["facts"]["day"])]
            self.say(AGENT, "offer", *reason["offer"])
        self.say(CUSTOMER, "yes", "{accept}")

    def close(self) -> None:
        if self.say(AGENT, "offer_help", "{more_help}", chance=0.65):
            self.say(CUSTOMER, "no", "{nothing_else}")
        self.say(CUSTOMER, "thanks", "{thanks}", chance=0.75)
        self.say(AGENT, "thanks", "{thanks_for_calling}", chance=0.4)
        for speaker in self.rng.sample([AGENT, CUSTOMER], 2):
            self.say(speaker, "goodbye", "{goodbye}", chance=0.85)

    def say(self, speaker: str, act: str, *templates: str, chance: float = 1.0) -> bool:
        """Add an utterance with the given chance, and return whether it was added."""
        if self.rng.random() >= chance:
            return False
        self.rows.append((speaker, self.as_spoken(self.expand(templates)), act))
        return True

    def expand(self, templates: Sequence[str]) -> str:
        """Choose a template, then each of its ``(alternatives|)`` and each ``{phrase}``."""
        text = self.rng.choice(templates)
        text = re.sub(r"\((.*?)\)", lambda match: self.rng.choice(match[1].split("|")), text)
        return re.sub(r"\{(\w+)\}", lambda match: self.expand(self.phrases[match[1]]), text)

    def as_spoken(self, text: str) -> str:
        """Add the fillers, repeats and lost punctuation of a transcript, which blur the acts."""
        words = text.split()
        if len(words) > 2 and self.rng.random() < 0.15:
            place = self.rng.randrange(len(words) - 1)
            words[place] = words[place].rstrip(",") + self.expand([", {filler},"])
        if len(words) > 2 and self.rng.random() < 0.07:
            words.insert(0, words[0].rstrip(",") + ",")
        if self.rng.random() < 0.15:
            words.insert(0, self.expand(["{opener},"]))
        if self.rng.random() < 0.12:
            words[-1] = words[-1].rstrip(".?")
        text = " ".join(words)
        return text[0].upper() + text[1:]
