"""Running work: the pool of processes, Dask, the cache, and what a result depends on."""
