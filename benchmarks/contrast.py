"""Simulate a contrast's false alarms and power on a saved fit, or the coverage of its audit.

    python benchmarks/contrast.py alarms FIT...
    python benchmarks/contrast.py power FIT...
    python benchmarks/contrast.py audit FIT --by quality --speakers therapist

Beside a contrast stand two home-made tests of the same shares, each with Bonferroni's allowance:
chi-squared, which takes utterances as independent, and Welch's t on the dialogues' own shares.
For the audit, the corpus's labels stand in for a person's.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

import dialact
from dialact.contrast import contrast, draw_audit


def dealt(rng, fit, sizes):
    """Deal dialogues to groups of these sizes, or halve them all. Return each row's group."""
    dialogues = pd.factorize(fit.corpus.table["dialogue"])[0]
    total = dialogues.max() + 1
    groups = np.arange(total) % 2 if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
    return rng.permutation(np.append(groups, [np.nan] * (total - len(groups))))[dialogues]


def home_made(fit, groups):
    """Return which acts each of the two tests finds to differ between groups 0 and 1."""
    rows = groups < 2
    keys = [groups[rows], fit.corpus.table["dialogue"].to_numpy()[rows], fit.labels[rows]]
    counts = pd.Series(1, keys).groupby(level=[0, 1, 2]).size().unstack(fill_value=0)
    totals, shares = counts.groupby(level=0).sum(), counts.div(counts.sum(axis=1), axis=0)
    tables = [np.column_stack([totals[act], totals.sum(axis=1) - totals[act]]) for act in counts]
    chi_squared = [stats.chi2_contingency(table).pvalue for table in tables]
    welch = stats.ttest_ind(shares.loc[0], shares.loc[1], equal_var=False).pvalue
    return pd.DataFrame({"chi-squared": chi_squared, "Welch": welch}, counts.columns) < 0.05 / len(
        tables
    )


def alarms(fit, args, rng):
    rows = {}
    for sizes in (None, (5, 5), (10, 60), (15, 15, 15, 15)):
        found = []
        for _ in range(args.runs):
            result = contrast(fit, groups := dealt(rng, fit, sizes))
            notable = result.differences["notable"].any() or result.transitions["notable"].any()
            found.append({"contrast": notable, **home_made(fit, groups).any()})
        rows[str(sizes or "halves")] = pd.DataFrame(found).mean()
    return pd.DataFrame(rows).T


def power(fit, args, rng):
    """Plant a difference by dropping some of one group's utterances of one of the largest acts."""
    rows = {}
    for dropped in (0.2, 0.35, 0.5):
        found = []
        for run in range(args.runs):
            groups, act = dealt(rng, fit, (50, 50)), run % min(fit.num_acts, 4)
            groups[(groups == 1) & (fit.labels == act) & (rng.random(len(groups)) < dropped)] = (
                np.nan
            )
            row = contrast(fit, groups).differences.set_index("act").loc[fit.names[act]]
            found.append(
                {"planted": row["difference"], "contrast": row["notable"]}
                | home_made(fit, groups).loc[act].to_dict()
            )
        rows[f"{dropped:.0%} dropped"] = pd.DataFrame(found).mean()
    return pd.DataFrame(rows).T


def audit(fit, args, rng):
    table, options = fit.corpus.table, {"by": args.by, "speakers": args.speakers}
    labels = table[fit.corpus.label_column]
    chosen = table["speaker"].isin(args.speakers or table["speaker"])
    truth = labels[chosen].groupby(table[args.by]).value_counts(normalize=True).swaplevel()
    found = []
    for run in range(args.runs):
        if run % 50 == 0:
            taught = fit
            for _ in range(args.taught // 20):
                rows = taught.suggest(20, among=np.flatnonzero(chosen), seed=run)["row"]
                taught = taught.teach(labels[rows].to_dict())
            model = contrast(taught, **options).shares.set_index(["act", "group"])["share"]
        rows = draw_audit(taught, args.audited, **options, seed=run)["row"]
        result = contrast(taught, **options, audit=labels[rows].to_dict())
        shares = result.shares.set_index(["act", "group"]).reindex(truth.index)
        notable = result.differences.groupby("act")["notable"].any()
        columns = {
            "true": truth,
            "model": model,
            "corrected": shares["share"],
            "width": shares["high"] - shares["low"],
            "covered": truth.between(shares["low"], shares["high"]),
            "notable": shares.index.get_level_values(0).map(notable).to_series(truth.index),
        }
        found.append(
            pd.DataFrame({k: v.reindex(truth.index) for k, v in columns.items()}, dtype=float)
        )
    return pd.concat(found).groupby(level=[0, 1]).mean()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("simulation", choices=("alarms", "power", "audit"))
    parser.add_argument("fits", nargs="+", metavar="FIT", help="folders of saved fits")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--by")
    parser.add_argument("--speakers", nargs="+")
    parser.add_argument("--taught", type=int, default=100)
    parser.add_argument("--audited", type=int, default=400)
    args = parser.parse_args()
    for folder in args.fits:
        fit, rng = dialact.load(folder), np.random.default_rng(0)
        simulate = {"alarms": alarms, "power": power, "audit": audit}[args.simulation]
        print(folder, fit, simulate(fit, args, rng).round(3), sep="\n", flush=True)


if __name__ == "__main__":
    main()
