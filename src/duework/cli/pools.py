"""The `duework pools` commands."""

from typing import Annotated

import typer

from duework.cli import output
from duework.cli.command import REFUSED, Limit, Service, command
from duework_core.models.pools import Pool, PoolCheck

app = typer.Typer(help="Counts of scarce things, which holds take from.", no_args_is_help=True)

AllowOverbooked = Annotated[
    bool, typer.Option("--allow-overbooked", help="Let a pool's capacity fall below what is held and confirmed.")
]


def _show_summary(pool: Pool) -> None:
    is_overbooked = pool.available < 0
    left = f"OVERBOOKED by {-pool.available}" if is_overbooked else f"{pool.available} available"
    counts = f"{left}, {pool.held} held, {pool.confirmed} confirmed"
    output.say(f"{pool.name}: {counts}, of {pool.capacity}", "red" if is_overbooked else "")


def _show_list(found: list[Pool]) -> None:
    output.columns("name", "capacity", "held", "confirmed", "available")(found)
    for pool in found:
        if pool.available < 0:
            _show_summary(pool)


@command(app)
def put(
    service: Service,
    name: str,
    capacity: Annotated[int, typer.Option(help="With what is confirmed.")],
    allow_overbooked: AllowOverbooked = False,
) -> None:
    """Create a pool, or set its capacity. A repeat undoes no adjustment. For many, use `duework import --as pools`."""
    service.show(service.client.put_pool(name, capacity=capacity, allow_overbooked=allow_overbooked), _show_summary)


@command(app)
def adjust(
    service: Service,
    name: str,
    by: Annotated[int, typer.Option(help="As in 20, or -1.")],
    key: Annotated[str, typer.Option(help="Names the delivery, return or breakage. It counts once.")],
    allow_overbooked: AllowOverbooked = False,
) -> None:
    """Change a pool's capacity. The same command again is safe."""
    service.show(service.client.adjust_pool(name, key=key, by=by, allow_overbooked=allow_overbooked), _show_summary)


@command(app)
def get(service: Service, name: str) -> None:
    """Show a pool's counts."""
    service.show(service.client.get_pool(name), _show_summary)


@command(app, "list")
def list_(
    service: Service,
    prefix: Annotated[str | None, typer.Option(help="List only pools whose names start so.")] = None,
    limit: Limit = 100,
) -> None:
    """List pools, in the order of their names."""
    found = output.first(service.client.list_pools(prefix=prefix), limit)
    service.show(found, _show_list)


def _show_check(check: PoolCheck) -> None:
    _show_summary(check)
    output.say(f"Its reservations say: {check.counted_held} held, {check.counted_confirmed} confirmed")
    if check.agrees:
        output.say("They agree.", "green")
    elif check.changed_meanwhile:
        output.say("They differ, but the pool changed during the count. Check again when it is quiet.", "red")
    else:
        output.say("They DIFFER.", "red")


@command(app)
def check(service: Service, name: str) -> None:
    """Count a pool again from its reservations. Exits 1 if they differ."""
    found = service.client.check_pool(name)
    service.show(found, _show_check)
    if not found.agrees:
        raise typer.Exit(REFUSED)


@command(app)
def delete(
    service: Service,
    name: str,
    forget_bookings: Annotated[
        bool, typer.Option("--forget-bookings", help="Even if it has confirmed bookings.")
    ] = False,
) -> None:
    """Delete a pool of which nothing is held or confirmed."""
    service.client.delete_pool(name, forget_bookings=forget_bookings)
    service.show({"deleted": name})
