"""Decision trees: CD3, the plain tree and the cut tree, on one compiled ID3."""
