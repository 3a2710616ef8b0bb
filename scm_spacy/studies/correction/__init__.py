"""Check a study's measures against people, and correct its scores by their ratings.

`sampling` draws the passages to rate, and `constructs` says which measure a rating corrects. In the
study's pass, `collection` adds up all passages while `matching` finds the rated ones. `checks` then
refuses what is no random sample, `means` corrects, and `tables` and `agreement` make the tables.
"""
