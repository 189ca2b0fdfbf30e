from pathlib import Path

import pandas as pd

import elise
from tests.cli.support import command


def test_chargebacks_follow_their_payments_within_45_days_and_none_is_from_the_future():
    payments, chargebacks = elise.make_log(rows=5_000)

    both = chargebacks.merge(payments, on="payment", validate="one_to_one")

    assert len(both) == len(chargebacks) > 50
    assert (both.reported_at - both.paid_at).between(*pd.to_timedelta([0, 45], unit="D")).all()
    assert chargebacks.reported_at.max() <= payments.paid_at.max()


def test_the_command_replaces_no_file_and_then_writes_neither(capsys):
    Path("chargebacks.csv").write_text("mine")

    status, _, error = command(capsys, "make-log", "--rows", 100)

    assert status == 2 and "chargebacks.csv exists already" in error
    assert not Path("payments.csv").exists()
