"""The settings of a run, checked once, and the parts built from them."""
