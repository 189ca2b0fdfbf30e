"""Reading files and DataFrames into tables of typed columns."""
