"""Read tables from CSV, xlsx, Parquet and DataFrames. `reading` and `sources` are the ways in."""
