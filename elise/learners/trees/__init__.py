"""Decision trees: CD3, the plain tree and the cut tree, on one compiled ID3.

A nominal attribute has a branch for each value, and a numeric one is split midway between two
training values. An example whose value has no branch stops at that node and takes its class. Growth
stops at a pure node, where no attribute has any gain, or at depth 200. Among tied attributes the
first wins; among tied classes the parent's, and then the first in sorted order. `tree` and
`cut-tree` prune as if there were at least four classes, because with two the rule hardly prunes.
Probabilities are Laplace's estimate at the leaf, and a weight of 2 counts as two examples. CD3
splits by information gain, with the stamp as its last attribute, and classifies cases as new.

With `averaged`, leaves with a posterior probability under 0.005 are left out. The depth is the
greatest at which there are at most 2,000 sets of attributes and 400,000 counts. That is 5 for the
built-in universes, whose rules are no longer, so they flatter it. Values beyond an attribute's 32
commonest count as missing.
"""
