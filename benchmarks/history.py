"""What a destination's history costs to read, replay and erase, and what a burst does to its partition of the index."""

import random
from collections import Counter
from functools import partial
from types import SimpleNamespace
from unittest import mock

from benchmarks import bill
from benchmarks.growth import copy_rows
from benchmarks.hosted import Hosted
from benchmarks.ledger import Ledger
from duework.local import resources
from duework_core.domain.times import seconds_between
from tests.support import crowds, template

OWN_ROWS = 1000
OTHER_ROWS = (1000, 100_000)
BURST = 3000


class Bursting(Hosted):
    """A world in which the SDK backs off from a throttle for as long as it really does.

    Its retry quota is left out, since all the functions here share one client, and on Lambda each has its own.
    """

    def __init__(self, **options):
        super().__init__(**options)
        random.seed(0)  # botocore's jitter
        self._patches.enter_context(mock.patch("botocore.endpoint.time", self.clock))
        self._patches.enter_context(mock.patch("botocore.retries.quota.RetryQuota.acquire", return_value=True))


def _pages(world, path, **body):
    replies = [world.post(path, **body)]
    while replies[-1]["next_cursor"]:
        replies.append(world.post(path, cursor=replies[-1]["next_cursor"], **body))
    return [item for reply in replies for item in reply["items"]]


def _page(world, **query):
    world.used.clear()
    items = world.get("/v1/reminders", destination="leaving", order="desc", **query)["items"]
    return {"listed": len(items), "read units": world.used["read units"], "calls": world.used["calls by api"]}


def beside(other_rows, own_rows=OWN_ROWS):
    """Read and then erase a destination whose every tenth reminder has failed, beside a neighbour's finished rows."""
    with Ledger() as world:
        world.webhook()
        world.remind("other", subject="order", **bill.CONTENT)
        leaving = world.webhook("leaving", rate_per_second=100)
        leaving.answer = lambda request: 204 if len(leaving.requests) % 10 else 400
        world.remind_many(own_rows, 0, "leaving", subject="order", **bill.CONTENT)
        world.advance(70)
        copy_rows(world, "other", other_rows)
        figures = {
            "a page": _page(world),
            "a page of the delivered": _page(world, state="delivered"),
            "a page of the failed": _page(world, state="failed"),
        }
        world.used.clear()
        assert len(_pages(world, "/v1/destinations/leaving/erase")) == own_rows
        erasure = {name: world.used[name] for name in ("api requests", "read units", "write units")}
        return figures | {"erasing it": erasure | {"dollars": round(bill.dollars(world.used, 1000)["total"] / 1000, 4)}}


def _replays(count=200):
    """Price replays from their request to their purge, as what they add to the price of the first reminders."""

    def remind_and_replay(world, n):
        bill.remind(world, n)
        if n == 0:
            world.clock.sleep(900)
            assert len(_pages(world, "/v1/reminders/replay", key="again", destination="shop")) == count

    firsts, both = bill.life(bill.remind, count, 0), bill.life(remind_and_replay, count, 0)
    return {
        "write units each": round(both["write_units_in_all"] - firsts["write_units_in_all"], 1),
        "dollars a million": round(both["dollars_a_million"]["total"] - firsts["dollars_a_million"]["total"], 2),
    }


def _webhooks(world, prefix, count, **options):
    return {f"{prefix}{n}": world.webhook(f"{prefix}{n}", seconds=0.1, **options) for n in range(count)}


def _pressure(world):
    return {
        "most history writes in a second": world.busiest_second("history"),
        "throttled writes": world.throttled,
        "errors": len(world.errors()),
    }


def _sent_once(endpoints, count):
    sent = Counter(key for endpoint in endpoints.values() for key in endpoint.keys)
    return {"lost": count - len(sent), "doubled": sent.total() - len(sent)}


def creates(destinations, count=BURST):
    """Send batches of 100 all at once. Their callers repeat, a second later, each item that got a 503."""
    with Bursting() as world:
        names, refused, done_at = list(_webhooks(world, "shop", destinations, rate_per_second=1000)), [], []

        def create(first):
            name = names[first // 100 % destinations]
            items = [{"key": f"k{first + n}", "destination": name, "delay_seconds": 3600} for n in range(100)]
            while True:
                results = world.post("/v1/reminders/batch", items=items)["items"]
                assert {result["status"] for result in results} <= {200, 201, 503}
                items = [item for item, result in zip(items, results, strict=True) if result["status"] == 503]
                if not items:
                    return done_at.append(world.now)
                refused.extend(items)
                world.clock.sleep(1)

        world.advance(1)
        began_at = world.now
        for first in range(0, count, 100):
            world.spawn(partial(create, first))
        world.advance(30)
        assert len(done_at) == count // 100
        seconds = round(seconds_between(began_at, max(done_at)), 1)
        return {"seconds": seconds, "answers of 503": len(refused)} | _pressure(world)


def occurrences(count=BURST):
    """Let many rules of one destination fire in the same second."""
    with Bursting(**template.sizes(1000)) as world:
        endpoints = _webhooks(world, "shop", 1, rate_per_second=1000)
        for n in range(count):
            world.rule(f"r{n}", "shop0", cron="10 14 * * *")
        world.advance(900)
        late = {"seconds until the last is sent": round(max(crowds.lateness(endpoints["shop0"])), 1)}
        return late | _sent_once(endpoints, count) | _pressure(world)


def reports(count=4000):
    """Drain two backlogs at 1,000 a second each, with a report of every delivery to a third destination."""
    with Bursting(**{name: 4 * size for name, size in template.sizes(1000).items()}) as world:
        listeners = _webhooks(world, "app", 1, rate_per_second=2000)
        senders = {}
        for n in range(2):
            wanted = {"destination": "app0", "on": ["delivered"]}
            senders[n] = world.webhook(f"shop{n}", rate_per_second=1000, seconds=0.1, reports=wanted)
            world.remind(f"due{n}-", 600, f"shop{n}")
            copy_rows(world, f"due{n}-", count // 2)
        world.advance(3600.5, outage=True)
        began_at = world.now
        world.advance(600)

        def seconds(endpoints):
            return round(seconds_between(began_at, max(each.requests[-1].at for each in endpoints.values())), 1)

        times = {"seconds to the last send": seconds(senders), "to the last report": seconds(listeners)}
        return times | _sent_once(senders | listeners, 2 * count) | _pressure(world)


def _without_the_index(run):
    """Run a burst as if the history index had no limit, to show which of its delay is that index's."""
    others = {name: keys for name, keys in resources.INDEXES.items() if name != "history"}
    with mock.patch("benchmarks.hosted.resources", SimpleNamespace(INDEXES=others)):
        return run()


CASES = {
    **{f"1,000 reminders beside {rows:,} of another destination": partial(beside, rows) for rows in OTHER_ROWS},
    "replays, 200 together": _replays,
    "3,000 creates at once for one destination": partial(creates, 1),
    "the same for three destinations": partial(creates, 3),
    "3,000 rules of one destination that fire together": occurrences,
    "4,000 reports to one destination, at up to 2,000 a second": reports,
    "the same, if the index had no limit": partial(_without_the_index, reports),
}


def measure():
    return {name: run() for name, run in CASES.items()}
