"""The sliding-window Parzen classifier of Pham et al. (2021).

The default bandwidth is the mean criterion, s² = 2NV / ((N - 1) ln((N - 1) / 2e-12)). V is the
summed variance of the offered examples in the window, labelled or not. N is the number of labels
expected there: budget * (window - mean latency) * the arrival rate so far. Where that is unknown,
or 1 or less, N is the number of labels held, and at least 2. Under Forgetting, `pal` and a user's
utilities take V over the examples that will remain, and uncertainty over the whole window, as in
the authors' program.

A tie goes to the first class in sorted order, and so does a row with no label near it. A prediction
costs time in proportion to the labels held.
"""
