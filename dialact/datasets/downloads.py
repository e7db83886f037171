"""Public corpora, downloaded once and checked against their checksums."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from dialact.models.errors import InputError

ADDRESS = "https://raw.githubusercontent.com/eusip/MIAM/cfd51154604b900f4cbd70d4c1f6214845f7f837/"
CACHE_VARIABLE = "DIALACT_DATA"
TIMEOUT_SECONDS = 20.0
"""How long a server may stay silent."""

_COLUMNS = {"File_ID": "dialogue", "Speaker": "speaker", "Utterance": "text", "Dialogue_Act": "act"}


class Download(NamedTuple):
    """A corpus's credit and licence notice, and the SHA-256 checksum of each of its files."""

    notice: str
    checksums: Mapping[str, str]


DOWNLOADS = {
    "dihana": Download(
        "Dihana was recorded and labelled by Benedí et al. (LREC 2006); this copy, with "
        "first-level labels, is from the MIAM collection (github.com/eusip/MIAM). Its licence is "
        "unclear: treat it as for non-commercial use only.",
        {
            "train.csv": "4702276f3494926fa1c751492b5385530d49ab4b8d4e583f89d5c1ecc9b69311",
            "dev.csv": "fa267399dbb66f8b096134a2a3f51d71dc48bfa5332dbc0c7b96b2eb0bd91097",
            "test.csv": "27e45d5f8f0655ed310589777fa9f9eda6a0727dbae277586c086e937c9aca28",
        },
    ),
    "maptask": Download(
        "The HCRC Map Task Corpus was recorded and labelled by the Human Communication Research "
        "Centre (groups.inf.ed.ac.uk/maptask); this copy is from the MIAM collection "
        "(github.com/eusip/MIAM). Licence: CC BY-NC-SA 2.5, for non-commercial use only. "
        "Broken-off words such as 'sou--' are left out, with 19 utterances that have no others.",
        {
            "train.csv": "76ce790d9c5100d2f2b1f535edd8e8b5a6d88d6bbaa7f3a948dd95bff1e2e798",
            "dev.csv": "895ca2761e8224b02f963df6836912c0a913362f5d44dfc4813391b51919f147",
            "test.csv": "e11a1fbaa4ffc74c0b438b2d3e6f17f991adee50e368c2c9c57f98ef6a2dd0c3",
        },
    ),
}


def fetch(name: str) -> pd.DataFrame:
    """Return a corpus's utterances from all of its files, downloading those not yet cached."""
    import pooch

    cache = pooch.create(
        path=pooch.os_cache("dialact"),
        base_url=ADDRESS,
        registry={f"{name}/{file}": digest for file, digest in DOWNLOADS[name].checksums.items()},
        env=CACHE_VARIABLE,
    )
    # A stream that fails leaves its socket open.
    downloader = pooch.HTTPDownloader(stream=False, timeout=TIMEOUT_SECONDS)
    try:
        paths = [cache.fetch(file, downloader=downloader) for file in cache.registry]
    except OSError as error:
        raise InputError(
            f"Cannot download {name} ({type(error).__name__}). Check the connection, or put the "
            f"files of {ADDRESS}{name}/ in {cache.abspath / name}."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {name} does not match its checksum, so it was discarded. Try again."
        ) from error
    return _utterances([pd.read_csv(path, dtype=str, na_filter=False) for path in paths])


def _utterances(files: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([rows.assign(file=index) for index, rows in enumerate(files)])
    table = table.rename(columns=_COLUMNS)
    # Map Task's files overlap: 40 of its dialogues are in two of them.
    is_first_copy = table["file"] == table.groupby("dialogue")["file"].transform("first")
    table["text"] = [
        " ".join(word for word in text.split() if "--" not in word) for text in table["text"]
    ]
    return table.loc[is_first_copy & (table["text"] != ""), list(_COLUMNS.values())]
