"""A fit's traces as a netCDF file, which xarray opens as the fit's `idata`."""

import io
from pathlib import Path

import numpy as np

from dialact.evaluation.datatree import trace_groups
from dialact.files import replacing
from dialact.pipeline.view import FitView

_DIMENSIONS = ("chain", "draw")


def write_posterior(fit: FitView, path: Path) -> None:
    """Write the file without xarray, whose import would take a tenth of a small fit's time."""
    import h5netcdf

    # In memory first, since HDF5 crashes the process when a disk fills up under it.
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        model, method = fit.settings.model, fit.settings.algorithm
        file.attrs.update(inference_library="dialact", model=model, method=method)
        for name, traces in trace_groups(fit.draws).items():
            group = file.create_group(name)
            sizes = dict(zip(_DIMENSIONS, next(iter(traces.values())).shape, strict=True))
            group.dimensions = sizes
            for dimension, size in sizes.items():
                group.create_variable(dimension, [dimension], data=np.arange(size))
            for quantity, trace in traces.items():
                group.create_variable(quantity, _DIMENSIONS, data=trace)
    with replacing(path) as temporary:
        temporary.write_bytes(content.getbuffer())
