"""What the erasure of one destination leaves of another's."""


def test_erasing_a_destination_leaves_what_its_timer_sent_to_another(world, shop):
    other = world.webhook("other")
    steps = [{"name": "escalate", "offset_seconds": 0, "destination": "other"}]
    assert world.put("/v1/timers/t", destination="shop", delay_seconds=1, steps=steps, payload={"n": 1}).status == 201
    world.advance(2)
    [key] = other.keys
    assert world.post("/v1/destinations/shop/erase").status == 200
    assert world.get("/v1/timers/t")["payload"] is None
    assert world.reminder(key)["payload"] == {"n": 1}
