"""Time this version beside another, such as release 0.1.0, in an environment of its own.

Each measurement is a process of its own, and the two versions take turns. A command is warm when
it has been run before with the same cache, and a call in Python when it is the process's second.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TINY = 200
MODELS = ("acts", "hdp-hmm", "dpmm")


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def fits(corpus, model, method="gibbs"):
    import dialact

    options = {"method": method, "progress": False}
    return {heat: seconds(dialact.fit, corpus, model, **options) for heat in ("cold", "warm")}


def sweeps(corpus, model, method, short, long):
    """Return the milliseconds of a sweep, from the second runs of two fits of different length."""
    import dialact

    options = {"method": method, "chains": 2, "executor": 1, "progress": False}
    options |= {"truncation": 64} if method == "blocked" else {}
    times = {n: seconds(dialact.fit, corpus, model, sweeps=n, **options) for n in (short, long) * 2}
    return {"ms": 1000 * (times[long] - times[short]) / (long - short) / 2}


def sweeps_with_the_first_moves(*arguments):
    """Propose as 0.1.0 does: 64 splits and merges without scans, of 1,024 members plus 5%."""
    import dialact

    if dialact.__version__ != "0.1.0":
        from dialact.inference.collapsed.moves import proposal

        proposal.MAX_PROPOSALS = 64
        proposal.KIND_SHARES, proposal.SCAN_SHARES = (0.5, 0.5, 0), (1, 0, 0)
        proposal._MEMBERS, proposal._MEMBERS_PER_UTTERANCE = 1024 / 64, 0.05 / 64
    return sweeps(*arguments)


def in_python(python, function, *arguments):
    job = json.dumps([function.__name__, *arguments])
    environment = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    command = [python, __file__, "--child", job]
    return json.loads(subprocess.check_output(command, env=environment))


def as_command(python, corpus, model):
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-m", "dialact", "fit", corpus, "--model", model, "-o"]
        options = {"env": os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"}}
        return {
            heat: seconds(subprocess.check_output, [*command, heat], cwd=folder, **options)
            for heat in ("cold", "warm")
        }


def cases(sample, large, tiny):
    for model in MODELS:
        yield "default", f"`{model}`, command", as_command, sample, model
        yield "default", f"`{model}`, Python", in_python, fits, sample, model
    yield "tiny", f"`acts` on {TINY} utterances, command", as_command, tiny, "acts"
    step = sample, "acts", "gibbs", 1500, 2500
    yield "step", "A step of `acts`", in_python, sweeps, *step
    yield "step", "With the moves of 0.1.0", in_python, sweeps_with_the_first_moves, *step
    for model in ("hdp-hmm", "dpmm"):
        yield "vi", f"`vi` of `{model}`, Python", in_python, fits, large, model, "vi"
    for model in ("hdp-hmm", "dpmm"):
        sweep = large, model, "blocked", 20, 100
        yield "blocked", f"A `blocked` sweep of `{model}`", in_python, sweeps, *sweep


def main():
    kinds = ["default", "tiny", "step", "vi", "blocked"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="a table of about 3,000 utterances")
    parser.add_argument("large", type=Path, help="one of about 20,000")
    parser.add_argument("--other", required=True, metavar="PYTHON", help="its interpreter")
    parser.add_argument("--cases", nargs="+", choices=kinds, default=kinds)
    args = parser.parse_args()
    print("| Work | This version | The other | Times faster |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        tiny = Path(folder) / args.sample.name
        tiny.write_bytes(b"".join(args.sample.read_bytes().splitlines(True)[: TINY + 1]))
        paths = (str(path.resolve()) for path in (args.sample, args.large, tiny))
        for kind, title, measure, *arguments in cases(*paths):
            if kind in args.cases:
                ours, theirs = (
                    measure(python, *arguments) for python in (sys.executable, args.other)
                )
                for part, mine in ours.items():
                    cells = f"{mine:.2f} | {theirs[part]:.2f} | {theirs[part] / mine:.2f}"
                    print(f"| {title}, {part} | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        name, *given = json.loads(sys.argv[2])
        print(json.dumps(globals()[name](*given)))
    else:
        main()
