"""What a page of a list reads."""

from benchmarks.ledger import Ledger


def test_page_of_a_subject_pays_half_a_unit_for_each_reminder_that_it_does_not_show():
    with Ledger() as world:
        world.webhook()
        for n in range(30):
            world.remind(f"k{n}", 600 + n, subject="s")
        world.used.clear()
        page = world.get("/v1/reminders", subject="s", order="desc", limit=2)
        assert [item["key"] for item in page["items"]] == ["k29", "k28"]
        assert world.used["read units"] <= 30 / 2 + 2 + 4


def test_page_of_timers_reads_their_destination_once():
    with Ledger() as world:
        world.webhook()
        for n in range(10):
            world.put(f"/v1/timers/t{n}", destination="shop", delay_seconds=600)
        world.used.clear()
        assert len(world.get("/v1/timers", state="set")["items"]) == 10
        assert world.used["read units"] <= 10 * 2 + 4
