"""The life cycle with one SimPy process for each example. The engine is held to it.

All times are whole numbers. Small offsets put the events of one time in order: the episode,
then classifications in stream order, then labels reaching the base.
"""

import simpy

CLASSIFY, ARRIVE = 0.25, 0.5


def simulate(rows, learner, every, delay, keep, window=float("inf")):
    """Return the examples and the episodes. `delay` and `keep` take a row with its prediction."""
    env = simpy.Environment(rows[0]["time"])
    examples = [dict(row, id=n, arrived_at=None, purged_at=None) for n, row in enumerate(rows, 1)]
    inbox, retained, episodes = [], [], []

    def example(row):
        yield env.timeout(row["time"] - env.now + CLASSIFY)
        row["predicted"] = learner.predict(row["x"]) if episodes else None
        if keep(row):
            yield env.timeout(delay(row) + ARRIVE - CLASSIFY)
            row["arrived_at"] = int(env.now)
            inbox.append(row)

    def episode(now):
        yield env.timeout(now - env.now)
        batch = sorted(inbox, key=lambda row: (row["arrived_at"], row["id"]))
        batch = [row for row in batch if row["time"] >= now - window]
        inbox.clear()
        if batch:
            retained[:] = [row for row in retained + batch if row["time"] >= now - window]
            purge = learner.update(now, [row["id"] for row in batch], [r["id"] for r in retained])
            purged = [row for row in retained if row["id"] in purge]
            for row in purged:
                row["purged_at"] = now
                retained.remove(row)
            episodes.append((now, len(batch), len(retained), len(purged)))

    times = sorted({row["time"] for row in rows})
    for now in times if every == "label" else range(times[0], times[-1] + 100, every):
        env.process(episode(now))
    for row in examples:
        env.process(example(row))
    env.run()
    return examples, episodes
