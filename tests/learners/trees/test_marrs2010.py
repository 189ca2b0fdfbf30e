"""The paper's claims, as means over 10 triples of universes times 10 streams."""

import numpy as np
import pytest

from benchmarks.studies.marrs2010 import MAIN_CLAIMS, batch_shares, expected_batch_shares


@pytest.mark.parametrize("claim", MAIN_CLAIMS, ids=lambda claim: claim.quantity)
def test_claim_holds_within_its_tolerance(claim):
    assert claim.low <= claim.measure() <= claim.high


@pytest.mark.parametrize(
    ("since", "worked_out", "published"),
    [
        (6001, [16.04, 71.89, 12.07], [16, 72, 12]),
        (6501, [12.37, 55.42, 32.21], [12.7, 55.7, 31.6]),
    ],
)
def test_table_8_agrees_with_theory_and_with_the_paper(since, worked_out, published):
    np.testing.assert_allclose(expected_batch_shares(since, since + 500), worked_out, atol=0.01)
    np.testing.assert_allclose(batch_shares(since, since + 500), published, atol=1.61)
