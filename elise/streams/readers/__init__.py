"""Reading files and DataFrames into tables of typed columns.

docs/data.md has the rules that most users meet. These are the rarer ones.

A column of whole numbers is nominal if one has a leading zero or reaches 2**53, since those are
codes. So is a column of at most 20 different whole numbers and some words, and a sheet's column of
digits stored as text if other columns have real numbers. An infinite value is an error. Nominal
values are numbered as they first appear in the stream, so no code depends on a later row.

Classes are in sorted order. 1.0 is the class 1 only where all the numbers are whole and have the
same decimals, so 250.0 is not 250.00.

Excel's durations are seconds. An ARFF date follows its declared format, and week numbers, row
weights and relational attributes are refused. A Parquet file reads as the DataFrame that it came
from. A DataFrame's numeric and categorical columns are not copied, and a named index counts only as
a time, an id or the class.
"""
