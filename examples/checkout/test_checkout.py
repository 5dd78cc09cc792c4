import pytest
from checkout import Shop

HALF_AN_HOUR = 1800


@pytest.fixture
def refunds():
    return []


@pytest.fixture
def shop(duework_sandbox, refunds):
    duework_sandbox.webhook("shop")
    duework_sandbox.client.put_pool("mug", capacity=3)
    shop = Shop(duework_sandbox.client, lambda order: True, refunds.append, lambda: duework_sandbox.now)
    assert shop.fill_cart("order-1", {"mug": 2})
    return shop


def mugs(shop):
    pool = shop.client.get_pool("mug")
    return {"available": pool.available, "held": pool.held, "confirmed": pool.confirmed}


def test_cart_can_change_but_not_beyond_the_stock(shop):
    assert not shop.fill_cart("order-1", {"mug": 4})
    assert shop.fill_cart("order-1", {"mug": 3})
    assert not shop.fill_cart("order-2", {"mug": 1})


def test_payment_begun_in_the_last_second_has_time_to_finish(shop, duework_sandbox):
    duework_sandbox.advance(HALF_AN_HOUR - 1)
    shop.charge = lambda order: duework_sandbox.advance(120) or True
    assert shop.pay("order-1") == shop.pay("order-1") == "sold"
    assert mugs(shop) == {"available": 1, "held": 0, "confirmed": 2}


def test_payment_that_fails_costs_no_stock(shop, duework_sandbox):
    shop.charge = lambda order: False
    assert shop.pay("order-1") == "declined"
    duework_sandbox.advance(HALF_AN_HOUR)
    assert mugs(shop) == {"available": 3, "held": 0, "confirmed": 0}


def test_payment_that_lands_late_takes_the_stock_again_if_it_is_there(shop, duework_sandbox):
    duework_sandbox.advance(HALF_AN_HOUR)
    assert shop.payment_landed("order-1") == shop.payment_landed("order-1") == "sold"
    assert mugs(shop) == {"available": 1, "held": 0, "confirmed": 2}


def test_payment_that_lands_late_is_refunded_if_the_stock_has_gone(shop, duework_sandbox, refunds):
    duework_sandbox.advance(HALF_AN_HOUR)
    shop.fill_cart("order-2", {"mug": 3})
    assert (shop.payment_landed("order-1"), refunds) == ("refunded", ["order-1"])


def test_return_is_counted_once(shop):
    shop.pay("order-1")
    shop.take_back("order-1", "mug", 1)
    shop.take_back("order-1", "mug", 1)
    assert mugs(shop) == {"available": 2, "held": 0, "confirmed": 2}


def test_payment_that_is_reported_again_does_not_book_a_released_order(shop):
    shop.pay("order-1")
    shop.client.release_reservation("order-1")
    assert shop.payment_landed("order-1") == "released"
    assert mugs(shop) == {"available": 3, "held": 0, "confirmed": 0}
