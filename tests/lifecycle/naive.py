"""The life cycle with one SimPy process for each example. The engine is held to it.

It follows docs/model.md and docs/feedback.md, and shares no code with the engine. All times are
whole numbers, and everything that waits looks again at each of them. Small offsets put the events
of one time in order.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

import simpy

EPISODE, CLASSIFY, PICK, REVIEW, ARRIVE = 0, 0.125, 0.25, 0.375, 0.5


@dataclass
class World:
    """The functions take a row: a dict with `time`, `x`, `y`, `predicted` and `score`."""

    every: int | str
    latency: Callable
    selects: Callable = lambda row: True
    buys: Callable = lambda row, retained: True
    tracks: Callable = lambda row: True
    oracle: Callable = lambda row: row["y"]
    revisions: Callable = lambda row: []  # pairs of a time and a class, before the last word
    admin: Callable = lambda row: 0
    provisional: dict | None = None
    mature_after: int = 0
    window: float = inf
    review: dict = field(default_factory=dict)  # the keys of [review]; two are functions


class Model:
    def __init__(self, rows, learner, world):
        self.learner, self.world = learner, world
        never = {"verified_at": inf, "queued_at": None, "reviewed_at": None, "purged_at": None}
        self.examples = [row | never | {"id": n} for n, row in enumerate(rows, 1)]
        self.inbox, self.retained, self.episodes, self.deliveries = [], [], [], []
        self.shortlist, self.queue = [], []
        self.first, self.last = rows[0]["time"], rows[-1]["time"]
        self.end = self.last + 40 + 5 * len(rows)
        self.env = env = simpy.Environment(self.first)

        times = sorted({row["time"] for row in rows})
        for now in times if world.every == "label" else range(self.first, self.end, world.every):
            env.process(self.episode(now))
        for row in self.examples:
            env.process(self.example(row))
        if "top" in world.review:
            env.process(self.picker())
        env.process(self.reviewers())
        env.run()

    def until(self, time, turn):
        return self.env.timeout(time + turn - self.env.now)

    def example(self, row):
        world, review = self.world, self.world.review
        yield self.until(row["time"], CLASSIFY)
        row["predicted"], row["score"] = None, 0
        if self.episodes:
            row["predicted"], row["score"] = self.learner.predict(row["x"])
        # Between periodic episodes, the training set stays as it was.
        oldest = row["time"] - world.window if world.every == "label" else -inf
        retained = [label["id"] for label in self.retained if label["time"] >= oldest]
        if not (world.selects(row) and world.buys(row, retained)):
            return
        tracked = world.tracks(row)
        if tracked and row["y"] is not None:
            row["verified_at"] = row["time"] + world.latency(row)
        if review and review["when"](row) and (tracked or review["untrackable"]):
            if "top" in review:
                self.shortlist.append(row)
            else:
                self.enqueue(row, row["time"])

        held, admin = None, world.admin(row)
        for now in range(row["time"], self.end):
            yield self.until(now, ARRIVE)
            said = [class_ for time, class_ in world.revisions(row) if time + admin == now]
            said = said if tracked else []
            if verified := row["verified_at"] + admin == now:
                said = [world.oracle(row)]
            elif tracked and world.provisional and not said and held is None:
                waited = now == row["time"] + world.provisional["after"]
                said = [world.provisional["assume"]] if waited else []
            for class_ in said:
                self.deliveries.append((row["id"], now, class_))
                if class_ != held:
                    news = {"class": class_, "at": now, "corrects": held is not None}
                    self.inbox.append({"id": row["id"], "time": row["time"]} | news)
                held = class_
            if verified:
                return

    def enqueue(self, row, now):
        row["queued_at"] = now
        self.queue.append(row)

    def picker(self):
        review = self.world.review
        for now in range(self.first + review["per"], self.end, review["per"]):
            yield self.until(now, PICK)
            ripe = [r for r in self.shortlist if now - review["per"] <= r["time"] < now]
            ripe = [row for row in ripe if row["verified_at"] >= now]
            for row in sorted(ripe, key=lambda row: (-row["score"], row["id"]))[: review["top"]]:
                self.enqueue(row, now)

    def reviewers(self):
        review, ends = self.world.review, []
        by_score = review.get("order") == "score"
        for now in range(self.first, self.end):
            yield self.until(now, REVIEW)
            self.queue.sort(key=lambda row: (-row["score"] if by_score else 0, row["id"]))
            while self.queue and sum(end > now for end in ends) < review.get("staff", inf):
                row = self.queue.pop(0)
                patient = now - row["queued_at"] <= review.get("longest_wait", inf)
                if patient and row["verified_at"] >= now:
                    row["reviewed_at"] = now
                    ends.append(now + review["service"](row))
                    if row["y"] is not None:
                        row["verified_at"] = min(row["verified_at"], ends[-1])

    def episode(self, now):
        world = self.world
        yield self.until(now, EPISODE)
        batch = [label for label in self.inbox if now - label["time"] >= world.mature_after]
        self.inbox = [label for label in self.inbox if label not in batch]
        batch = [label for label in batch if label["time"] >= now - world.window]
        if not batch:
            return
        # A label is mature just before its example reaches that age.
        batch.sort(key=lambda b: (max(b["at"], b["time"] + world.mature_after - 0.5), b["id"]))
        retained = [label for label in self.retained if label["time"] >= now - world.window]
        for label in batch:
            others = [kept for kept in retained if kept["id"] != label["id"]]
            if not label["corrects"] or len(others) < len(retained):
                retained = [*others, label]
        purge = self.learner.update(
            now,
            [(label["id"], label["class"], label["at"], label["corrects"]) for label in batch],
            [(label["id"], label["class"]) for label in retained],
        )
        self.retained = [label for label in retained if label["id"] not in purge]
        for id_ in purge:
            self.examples[id_ - 1]["purged_at"] = now
        self.episodes.append((now, len(batch), len(self.retained), len(purge)))
