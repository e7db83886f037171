"""What a read left out or assumed, gathered over all its files into a few sentences."""

from collections import Counter


class Notes:
    """Notes that add up, so that a thousand files give no more sentences than one."""

    def __init__(self) -> None:
        self._left_out: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def left_out(self, what: str, count: int = 1) -> None:
        """Count things that were not taken for speech, such as ``"system prompt(s)"``."""
        self._left_out[what] += count

    def count(self, sentence: str, count: int = 1) -> None:
        """Add to the number that stands for ``#`` in a sentence."""
        self._counts[sentence] += count

    def say(self, sentence: str, where: str = "") -> None:
        """Note a sentence, without its full stop, and a place where it applies."""
        self._places.setdefault(sentence, []).extend([where] if where else [])

    def add(self, other: "Notes") -> None:
        """Take in another's notes."""
        self._left_out.update(other._left_out)
        self._counts.update(other._counts)
        for sentence, places in other._places.items():
            self._places.setdefault(sentence, []).extend(places)

    def omissions(self) -> list[str]:
        """Return the sentence on what was left out, if anything was."""
        things = [_number(f"# {what}", count) for what, count in (+self._left_out).items()]
        return [f"Left out: {', '.join(things)}."] if things else []

    def sentences(self) -> tuple[str, ...]:
        """Return all the notes as plain sentences."""
        return (
            *self.omissions(),
            *(_number(sentence, count) for sentence, count in (+self._counts).items()),
            *(
                f"{sentence} ({abridge(places, 2, '; ')})." if places else f"{sentence}."
                for sentence, places in self._places.items()
            ),
        )


def _number(phrase: str, count: int) -> str:
    return phrase.replace("#", f"{count:,}", 1).replace("(s)", "" if count == 1 else "s")


def abridge(items: list[str], most: int, separator: str = ", ") -> str:
    """List the first few items, and count the rest."""
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join(items[:most] + rest)


def quote(value: object) -> str:
    """Show the start of a user's value on one line, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 40 else f"{text[:37]}...")
