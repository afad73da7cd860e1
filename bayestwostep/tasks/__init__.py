"""The one place that runs independent tasks: serially, on local cores, or on a Dask cluster."""
