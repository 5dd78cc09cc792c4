"""A shop's checkout on duework. The pool is the only count of the stock, and every step is safe to run again.

With `duework dev` running: DUEWORK_URL=http://127.0.0.1:8600 python checkout.py
"""

import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import duework

TIME_TO_PAY = timedelta(minutes=10)


@dataclass
class Shop:
    client: duework.Client
    charge: Callable[[str], bool]  # by order, and once however often it is asked
    refund: Callable[[str], object]
    now: Callable[[], datetime] = lambda: datetime.now(UTC)

    def fill_cart(self, order: str, cart: dict[str, int]) -> bool:
        """False if something is sold out. The cart then stays as it was."""
        items = [{"pool": sku, "quantity": quantity} for sku, quantity in cart.items()]
        try:
            try:
                self.client.update_reservation(order, items=items)
            except duework.NotFound:
                self.client.create_reservation(order, destination="shop", items=items)
        except duework.Conflict as refusal:
            if refusal.code != "sold_out":
                raise
            return False
        return True

    def pay(self, order: str) -> str:
        """Extend, pay, confirm: in that order, so that a payment that fails costs no stock."""
        hold = self.client.get_reservation(order)
        if hold.state != "held":
            return "sold" if hold.state == "confirmed" else "expired"
        try:
            self.client.extend_reservation(order, expires_at=max(hold.expires_at, self.now() + TIME_TO_PAY))
        except duework.Conflict:
            return "expired"
        return self.payment_landed(order) if self.charge(order) else "declined"

    def payment_landed(self, order: str) -> str:
        """If the hold ran out first, the stock has gone back. Take it again, or give the money back."""
        try:
            self.client.confirm_reservation(order)
        except duework.Conflict as refusal:
            if refusal.problem.get("state") == "released":  # a late repeat must not book an undone order again
                return "released"
            items = self.client.get_reservation(order).items
            try:
                self.client.create_reservation(
                    f"{order}.late", destination="shop", items=items, remind_before_seconds=[]
                )
                self.client.confirm_reservation(f"{order}.late")
            except duework.Conflict:
                self.refund(order)
                return "refunded"
        return "sold"

    def take_back(self, order: str, sku: str, quantity: int) -> None:
        """Add returned items to the stock. A release would give back the whole order."""
        self.client.adjust_pool(sku, key=f"return/{order}", by=quantity)


if __name__ == "__main__":
    client, order = duework.Client(os.environ["DUEWORK_URL"]), uuid.uuid4().hex
    client.put_destination("shop", channel="eventbridge")
    client.put_pool("mug", capacity=100)
    shop = Shop(client, charge=lambda order: True, refund=print)
    shop.fill_cart(order, {"mug": 2})
    print(shop.pay(order), "-", client.get_pool("mug").available, "mugs are left")
