"""Rerun the experiments of Higashinaka et al. (2011) and Crook et al. (2009) on any corpora."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from dialact import datasets
from dialact.corpus import Corpus
from dialact.files import PathLike
from dialact.inference.running.executors import ExecutorLike, progress_bar
from dialact.models.errors import InputError
from dialact.readers import as_corpus
from dialact.reproduction.crook import CrookStudy
from dialact.reproduction.document import Reproduction
from dialact.reproduction.higashinaka import HigashinakaStudy
from dialact.reproduction.journal import Journal
from dialact.reproduction.settings import CrookSettings, HigashinakaSettings
from dialact.store.lock import locked
from dialact.terminal import plain

__all__ = ["Reproduction", "reproduce"]

_PAPERS: dict[str, tuple[Any, Any]] = {
    "higashinaka": (HigashinakaSettings, HigashinakaStudy),
    "crook": (CrookSettings, CrookStudy),
}


def reproduce(
    paper: str,
    corpora: Any,
    output: PathLike,
    *,
    read_options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    executor: ExecutorLike = None,
    progress: bool = True,
    **settings: Any,
) -> dict[str, Reproduction]:
    """Run a paper's experiments, and write its tables and plots into ``output/PAPER``.

    Each finished trial is kept there, so the same call carries on after an interruption.

    Parameters
    ----------
    paper
        ``"higashinaka"``, ``"crook"`` or ``"both"``.
    corpora
        A path or a name from `dialact.datasets`, a list of these, or a `Corpus` or DataFrame.
        A dict of any of them gives each corpus its name in the tables.
    read_options
        Options of `dialact.read`, for the corpora that are files.
    overwrite
        Whether to replace results that were made with other settings or corpora.
    executor
        Where the trials run: by default on threads, one a core. It never changes the results.
    **settings
        Fields of `HigashinakaSettings` and `CrookSettings`.

    Returns
    -------
    dict
        The results of each paper, by its name.
    """
    if paper not in (*_PAPERS, "both"):
        raise InputError(f"paper must be higashinaka, crook or both, not {paper!r}.")
    chosen = {}
    for name, (kind, _) in _PAPERS.items():
        if paper in (name, "both"):
            own = {field.name for field in fields(kind)} & set(settings)
            chosen[name] = kind(**{setting: settings[setting] for setting in own})
    if unused := [name for name in settings if not any(hasattr(s, name) for s in chosen.values())]:
        raise InputError(f"The setting {unused[0]} does not apply to reproducing {paper}.")
    loaded = {name: _load(source, read_options or {}) for name, source in _named(corpora).items()}
    studies = {name: _PAPERS[name][1](loaded, own) for name, own in chosen.items()}
    _prepare(list(studies.values()), list(loaded), progress)
    journals = {name: Journal(Path(output, name), overwrite, executor, progress) for name in chosen}
    # A refusal should not have to wait for the other paper's trials.
    for name, study in studies.items():
        journals[name].check(study.identity)
    results = {}
    for name, study in studies.items():
        with locked(journals[name].folder):
            journals[name].claim(study.identity)
            results[name] = study.run(journals[name])
            results[name].save(journals[name].folder)
    return results


def _prepare(studies: Sequence[Any], corpora: Sequence[str], progress: bool) -> None:
    """Encode each corpus for each paper. With a tagger this can take minutes, so say so."""
    with progress_bar("Encoding" if progress else None, len(corpora), "corpus") as bar:
        for name in corpora:
            bar.set_description(f"Tagging and encoding {plain(name)}")
            try:
                for study in studies:
                    study.prepare(name)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
            bar.update()


def _named(corpora: Any) -> Mapping[str, Any]:
    """Name each source after its file, or by its whole path where file names clash."""
    sources = [corpora] if isinstance(corpora, str | os.PathLike) else corpora
    if len(sources) == 0:
        raise InputError("Name at least one corpus.")
    if isinstance(sources, Mapping):
        return sources
    if not isinstance(sources, Sequence) or not isinstance(sources[0], str | os.PathLike):
        return {"corpus": sources}
    names = [Path(Path(source).absolute().name.removesuffix(".gz")).stem for source in sources]
    return {
        name if names.count(name) == 1 else os.fspath(source): source
        for name, source in zip(names, sources, strict=True)
    }


def _load(source: Any, read_options: Mapping[str, Any]) -> Corpus:
    if isinstance(source, str) and source in datasets.NAMES and not Path(source).exists():
        return datasets.load(source)
    return as_corpus(source, **read_options)
