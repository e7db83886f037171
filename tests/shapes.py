"""Run each model and method once, with every shape annotation checked. `test_shapes` starts this.

It needs a process of its own, since the checks are added as the modules are imported.
"""

import functools
import inspect
from contextlib import suppress

import numpy as np
from jaxtyping import AbstractArray, AnnotationError, install_import_hook


def checked(function):
    """Check the arguments and result that are annotated as arrays. mypy checks the rest."""
    signature = inspect.signature(function)

    def check(name, value):
        hint = function.__annotations__.get(name)
        if isinstance(hint, type) and issubclass(hint, AbstractArray):
            # A size such as ``slot+1`` can be checked only where an argument has ``slot``.
            with suppress(AnnotationError):
                if not isinstance(value, hint):
                    raise TypeError(f"{name} of {function.__qualname__} is not {hint}")

    @functools.wraps(function)
    def call(*arguments, **keywords):
        for name, value in signature.bind(*arguments, **keywords).arguments.items():
            check(name, value)
        check("return", result := function(*arguments, **keywords))
        return result

    return call


def main():
    packages = ["dialact.models", "dialact.inference", "dialact.evaluation"]
    install_import_hook(packages, "shapes.checked")
    import dialact
    from dialact.models.counts import word_counts

    corpus = dialact.datasets.load("demo").table[:150]
    for model in ("acts", "pitman-yor", "mfm", "ihmm", "crp", "crook"):
        fit = dialact.fit(corpus, model, chains=2, sweeps=4, min_count=2)
        fit.summary()
        fit.predict(corpus)
    for method in ("blocked", "vi"):
        fit = dialact.fit(corpus, method=method, chains=1, sweeps=4, truncation=4, min_count=2)
    fit.checks(num_replicates=2)
    try:
        word_counts(fit.data, np.zeros((150, 1), int), 1)
    except TypeError:
        print("A wrong shape was caught.")


if __name__ == "__main__":
    main()
