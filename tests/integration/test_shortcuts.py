"""A World behaves the same with its shortcuts through botocore as without them."""

import math
from contextlib import suppress

from botocore.exceptions import ClientError

from duework_core.runtime.aws import TRIES
from tests.simulation import run
from tests.simulation.faults import FAULTS, FaultyWorld
from tests.support.world import World, aws_error, calls


def test_history_with_faults_is_the_same_without_the_shortcuts(monkeypatch):
    def simulate(shortcuts):
        def new_world(*arguments, **options):
            world = FaultyWorld(*arguments, shortcuts=shortcuts, **options)
            world.rates |= {name: FAULTS[name] for name in ("throttle", "lost response")}
            return world

        monkeypatch.setattr(run, "FaultyWorld", new_world)
        return run.simulate(1)

    fired, history = simulate(shortcuts=True)
    assert fired["throttle"] and fired["lost response"]
    assert simulate(shortcuts=False) == (fired, history)


def test_world_that_used_up_its_retries_leaves_the_next_one_its_own():
    def tries_of_failing_calls(count):
        with World() as world:
            hook = world.before(calls(service="ssm"), lambda call: aws_error("InternalServerError", 500), math.inf)
            for _ in range(count):
                with suppress(ClientError):
                    world.runtime.aws.client("ssm").get_parameter(Name="any")
            return hook.fired

    assert tries_of_failing_calls(60) < 60 * TRIES
    assert tries_of_failing_calls(1) == TRIES
