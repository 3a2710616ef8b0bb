"""Apply a scorer to every post of the inputs, shard by shard, on threads or Dask."""
