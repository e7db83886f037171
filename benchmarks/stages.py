"""Time each model, method and command, split by stage, with its peak memory.

    python benchmarks/stages.py CORPUS --sizes 3000 20000 200000 --cases all --via cli python

Each row is a process of its own. On the command line, cold means an empty compilation cache and
warm a second run; in Python, warm is a second call in the same process. A corpus that is too small
is repeated under new dialogue ids. Stages are wall-clock seconds, and add up to the total: a moment
in which anything compiles counts as compilation, and imports count only when they hold the run up.
"""

import argparse
import builtins
import functools
import importlib.abc
import importlib.machinery
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

FITS = {
    **{model: {"model": model} for model in ("acts", "hdp-hmm", "dpmm", "pitman-yor", "mfm")},
    **{model: {"model": model} for model in ("ihmm", "crp", "crook")},
    "kmeans": {"model": "kmeans", "num_clusters": 16},
    **{
        f"{model} {method}": {"model": model, "method": method}
        for method in ("blocked", "vi", "svi")
        for model in ("acts", "hdp-hmm", "dpmm")
    },
}
COMMANDS = {
    "predict": "predict {saved} {corpus} -o {out}.csv",
    "cut": "acts {saved} --cut 2 -o {out}",
    "evaluate": "evaluate {saved}/assignments.csv",
    "suggest": "suggest {saved} -o {out}.xlsx",
    "update": "update {saved} {corpus} -o {out}",
    "contrast": "contrast {saved} --by speaker -o {out}",
    "export": "export {saved} -o {out}.xlsx",
    "inspect": "inspect {corpus}",
    "compare": "compare {corpus} -o {out}",
    "demo": "demo -o {out}",
}

STAGES = {
    "saving": {"dialact.store.folders": ["write_result"], "dialact.tables": ["write_table"]},
    "report": {"dialact.report.page": ["render"]},
    "summary": {
        "dialact.pipeline.solution": ["summary_partition"],
        "dialact.inference.act_tree": ["build_tree"],
        "dialact.evaluation.partitions.summary": ["confidence"],
        "dialact.evaluation.metrics": ["scores"],
        "dialact.pipeline.summary": ["summarise_fit"],
    },
    "sampling": {
        "dialact.pipeline.methods": ["infer"],
        "dialact.pipeline.votes": ["cluster_probabilities"],
        "dialact.evaluation.experiments.truncation": ["compare_methods"],
    },
    "reading": {
        "dialact.readers.reading": ["as_corpus", "read", "read_table"],
        "dialact.store.folders": ["read_result"],
    },
    "features": {"dialact.features.encoder": ["learn_encoder", "_views"]},
}
"""The functions that make up each stage. Where calls are nested, the later stage here wins."""

ORDER = ["other", *STAGES, "import", "compilation"]
COLUMNS = ["import", "reading", "features", "compilation", "sampling", "summary", "report"]
COLUMNS += ["saving", "other"]


class Stopwatch(importlib.abc.MetaPathFinder):
    """Notes when each stage runs, by wrapping its functions as their modules are imported."""

    def __init__(self):
        self.spans = []
        sys.meta_path.insert(0, self)
        builtins.__import__ = self.timed("import", builtins.__import__)

    def timed(self, stage, function):
        """Return the function, timed whenever the main thread calls it."""

        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            start = time.time()
            try:
                return function(*args, **kwargs)
            finally:
                end = time.time()
                if end - start > 1e-3 and threading.current_thread() is threading.main_thread():
                    self.spans.append((stage, start, end))

        return wrapper

    def find_spec(self, name, path, target=None):
        """Arrange to be told when JAX, or a module of a stage, has been imported."""
        if name != "jax" and not any(name in modules for modules in STAGES.values()):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), self.watch(module))
        return spec

    def watch(self, module):
        """Time a module that has just been imported."""
        if module.__name__ == "jax":
            module.monitoring.register_event_time_span_listener(
                lambda event, start, end, **_: self.spans.append(("compilation", start, end))
            )
        for stage, modules in STAGES.items():
            for name in modules.get(module.__name__, []):
                setattr(module, name, self.timed(stage, getattr(module, name)))


def run_child(job):
    """Do one job in this process, and write down its spans."""
    stopwatch, ends = Stopwatch(), []
    import dialact.cli

    if "command" in job:
        sys.argv[1:] = job["command"]
        assert dialact.cli.main() == 0
    else:
        for call in job["heats"]:
            dialact.fit(job["corpus"], output=f"{job['out']}-{call}", **job["options"])
            ends.append(time.time())
    Path(job["log"]).write_text(json.dumps({"spans": stopwatch.spans, "ends": ends}))


def measure(job, cache, folder, cores):
    """Run a job in a new process, and yield each call's stages, total, CPU time and peak memory."""
    log, start = folder / "log.json", time.time()
    child = subprocess.Popen(
        [sys.executable, __file__, "--child", json.dumps(job | {"log": str(log)})],
        env=os.environ | ({"JAX_COMPILATION_CACHE_DIR": str(cache)} if cache else {}),
        stdout=subprocess.DEVNULL,
        preexec_fn=cores
        and (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])),
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode, finish = status, time.time()
    if status:
        sys.exit(f"This job failed: {job}")
    noted = json.loads(log.read_text())
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    for end in noted["ends"] or [finish]:
        cpu = "" if noted["ends"] else f"{usage.ru_utime + usage.ru_stime:.1f}"
        seconds = [f"{value:.2f}" for value in split(noted["spans"], start, end)]
        yield [*seconds, f"{end - start:.1f}", cpu, f"{megabytes:.0f}"]
        start = end


def split(spans, start, end):
    """Give each millisecond to the stage that ranks highest among those under way."""
    timeline = ["other"] * round(1000 * (end - start))
    for stage, *times in sorted(spans, key=lambda span: ORDER.index(span[0])):
        first, last = (min(max(round(1000 * (t - start)), 0), len(timeline)) for t in times)
        timeline[first:last] = [stage] * (last - first)
    return [timeline.count(stage) / 1000 for stage in COLUMNS]


def write_corpus(job):
    """Write the first `size` utterances of a corpus, repeating it if need be."""
    import pandas as pd

    import dialact

    corpus = dialact.read(job["source"])
    table = corpus.table.iloc[corpus.order]
    repeats = range(-(-job["size"] // len(table)))
    copies = (table.assign(dialogue=table["dialogue"] + f"/{copy}") for copy in repeats)
    pd.concat(copies)[: job["size"]].to_csv(job["corpus"], index=False)


def fit_command(corpus, out, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return ["fit", str(corpus), "-o", str(out), *flags]


def rows(args, size, folder):
    corpus, saved = folder / "corpus.csv", folder / "saved"
    # In a process of its own, since a child starts with its parent's peak memory.
    job = {"source": args.corpus, "size": size, "corpus": str(corpus)}
    subprocess.run([sys.executable, __file__, "--child", json.dumps(job)], check=True)
    heats = ["cold"] if args.once else ["cold", "warm"]
    length = {"sweeps": args.sweeps} if args.sweeps else {}
    for number, case in enumerate(args.cases):
        out, cache = folder / f"out-{number}", folder / f"cache-{number}"
        options = FITS.get(case, {}) | ({} if case == "kmeans" else length)
        if "{saved}" in COMMANDS.get(case, "") and not saved.exists():
            list(measure({"command": fit_command(corpus, saved, length)}, cache, folder, None))
            cache = folder / "cache-after-fit"
        for heat in heats if "cli" in args.via else ():
            paths = {"saved": saved, "corpus": corpus, "out": f"{out}-cli-{heat}"}
            command = fit_command(corpus, paths["out"], options)
            if case in COMMANDS:
                command = [word.format(**paths) for word in shlex.split(COMMANDS[case])]
            for cells in measure({"command": command}, cache, folder, args.cores):
                yield [case, f"{size:,}", f"command, {heat}", *cells]
        if "python" in args.via and case in FITS:
            job = {"corpus": str(corpus), "out": str(out), "options": options, "heats": heats}
            calls = measure(job, cache if args.once else None, folder, args.cores)
            for heat, cells in zip(["cached"] if args.once else heats, calls, strict=True):
                yield [case, f"{size:,}", f"Python, {heat}", *cells]


def main():
    cases = [*FITS, *COMMANDS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", help="a labelled corpus")
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000], metavar="N")
    parser.add_argument("--cases", nargs="+", default=["acts"], choices=[*cases, "all"])
    parser.add_argument("--via", nargs="+", default=["cli"], choices=["cli", "python"])
    parser.add_argument("--sweeps", type=int, help="default: each model's own")
    parser.add_argument("--once", action="store_true", help="one command, one call with its cache")
    parser.add_argument("--cores", type=int, help="use only this many (Linux)")
    args = parser.parse_args()
    args.cases = cases if "all" in args.cases else args.cases

    header = ["case", "utterances", "run", *COLUMNS, "total", "CPU", "peak MB"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for row in rows(args, size, Path(folder)):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        job = json.loads(sys.argv[2])
        (write_corpus if "source" in job else run_child)(job)
    else:
        main()
