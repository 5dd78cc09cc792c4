"""Evaluates the producer's, the viewer's and the operator's policy on every route of the OpenAPI document."""

import re
from unittest import mock
from urllib.parse import quote, unquote

import pytest
from aws_lambda_powertools.event_handler.api_gateway import Route

from duework_core.api.app import get_openapi
from tests.iam import mutants
from tests.iam.evaluator import Request, expect
from tests.iam.stack import Stack
from tests.support.world import World

PRODUCER, VIEWER, OPERATOR = CALLERS = ("ProducerPolicy", "ViewerPolicy", "OperatorPolicy")
METHODS = ("GET", "PUT", "POST", "PATCH", "DELETE")

# Who may call each operation, as docs/operating/deploying.md promises.
_OPERATIONS = {
    (PRODUCER, VIEWER, OPERATOR): """
        get_calendar list_calendars get_pool list_pools check_pool get_reminder list_reminders
        get_reservation list_reservations get_rule list_rules list_revisions compare_occurrences
        get_timer list_timers list_timer_revisions list_timer_sent preview_schedule get_openapi check_opt_out
    """,
    (PRODUCER, OPERATOR): """
        create_reminder create_reminders cancel_reminder cancel_subject
        create_reservation update_reservation confirm_reservation cancel_reservation release_reservation
        extend_reservation put_rule delete_rule pause_rule resume_rule skip_occurrence backfill_rule
        put_timer put_timers move_timer pause_timer resume_timer cancel_timer
        add_receipt add_opt_out add_opt_outs remove_opt_out
    """,
    (VIEWER, OPERATOR): "get_destination list_destinations get_status list_audit search_archive",
    (OPERATOR,): """
        put_destination delete_destination rotate_secret erase_destination put_calendar delete_calendar
        put_pool put_pools adjust_pool delete_pool retry_reminder retry_all replay_reminders resolve_reminder
        pause resume set_rate finish_restore erase_subject sweep
    """,
}
MAY_CALL = {operation: callers for callers, names in _OPERATIONS.items() for operation in names.split()}
ROUTES = {
    operation["operationId"]: (method.upper(), path)
    for path, operations in get_openapi()["paths"].items()
    for method, operation in operations.items()
}
# Valid names that look like a part of another route, or that hold a character which means something in an ARN.
NAMES = ("x", "batch", "cancel", "preview", "reminders", "openapi.json", "a:b@c", "a%3Ab%40c")


def named(path, name):
    return re.sub(r"\{\w+}", name, path)


def call(stack, caller, method, path, stage="$default"):
    return Request(caller, "execute-api:Invoke", f"{stack['Api']}/{stage}/{method}{path}")


def on_routes(stack, names=NAMES):
    return {
        call(stack, caller, method, named(path, name)): caller in MAY_CALL[operation]
        for operation, (method, path) in ROUTES.items()
        for name in names
        for caller in CALLERS
    }


def off_routes(stack):
    """Return what no caller may do beside the API, and the routes that a later release could add."""
    others = (Stack("shop-2"), Stack(region="us-east-1"))
    refused = [call(other, caller, "GET", "/v1/reminders") for other in others for caller in CALLERS]
    for caller in CALLERS:
        refused += [
            call(stack, caller, "GET", "/v1/reminders", stage="other"),
            Request(caller, "execute-api:InvalidateCache", f"{stack['Api']}/$default/GET/v1/reminders"),
            Request(caller, "lambda:InvokeFunction", stack["ApiFunction"]),  # which would let it name its own identity
            Request(caller, "dynamodb:GetItem", stack["Table"]),
            Request(caller, "sqs:SendMessage", stack["WorkQueue"]),
            Request(caller, "ssm:GetParameter", stack.arn("ssm", f"parameter/duework/{stack.name}/key")),
        ]
    for caller in (PRODUCER, VIEWER):
        refused += [call(stack, caller, "GET", "/v2/reminders")]
        refused += [call(stack, caller, "POST", f"/v1/{family}/new") for family in ("schedules", "subjects")]
        refused += [call(stack, caller, each, "/v1/new") for each in METHODS if (caller, each) != (VIEWER, "GET")]
    return expect(refused=refused)


def disguises(path):
    """Yield paths that try to reach a route while they start with, or contain, one that a policy allows."""
    plain = named(path, "x")
    yield from (f"{plain}/", f"/{plain}", plain.upper())
    for allowed in ("/v1/reminders", "/v1/reservations", "/v1/timers", "/v1/schedules/preview"):
        for dots in ("..", "%2e%2e"):
            yield allowed + f"/{dots}" * allowed.count("/") + plain
        yield from (allowed + plain, plain + allowed, f"{plain};{allowed}", f"{allowed}/x%2F..%2F..%2F..{plain}")
        for inner in (allowed, f"/GET{allowed}", f"/POST{allowed}", f"/$default/GET{allowed}"):
            yield from (named(path, f"x{inner}"), named(path, quote(f"x{inner}", safe="")))


@pytest.fixture(scope="module")
def reached():
    """Returns the operation to which the real API gives a request, or None. The operation does not run."""
    with World() as world, mock.patch.object(Route, "__call__", lambda route, **_: {"name": route.func.__name__}):
        yield lambda method, path: name if (name := world.call(method, path).get("name")) in ROUTES else None


@pytest.fixture(scope="module")
def tricks(reached):
    """The disguised requests that would reach an operation which their caller may not use.

    API Gateway may decode a path for IAM, for the function, for both or for neither, so each form counts.
    """
    stack, refused = Stack(), []
    for method, path in ROUTES.values():
        for disguise in dict.fromkeys(disguises(path)):
            forms = sorted({disguise, unquote(disguise)})
            operations = {reached(method, form) for form in forms} - {None}
            barred = [caller for caller in CALLERS if any(caller not in MAY_CALL[each] for each in operations)]
            refused += [call(stack, caller, method, form) for caller in barred for form in forms]
    return expect(refused=refused)


def test_every_route_has_a_stated_expectation():
    assert sorted(ROUTES) == sorted(" ".join(_OPERATIONS.values()).split())
    assert Stack().of_type("AWS::IAM::ManagedPolicy").keys() == set(CALLERS)


def test_each_request_reaches_the_operation_that_it_stands_for(reached):
    for operation, (method, path) in ROUTES.items():
        assert {reached(method, named(path, name)) for name in NAMES} == {operation}


def test_each_caller_may_use_its_routes_and_no_others(evaluator):
    stack, government = Stack(), Stack(partition="aws-us-gov", region="us-gov-west-1")
    assert list(evaluator.surprises(stack, on_routes(stack) | off_routes(stack))) == []
    assert list(evaluator.surprises(government, on_routes(government, ["x"]))) == []


def test_no_disguised_path_takes_a_caller_beyond_its_routes(evaluator, tricks):
    assert list(evaluator.surprises(Stack(), tricks)) == []


def test_wildcard_for_the_stage_is_caught_by_the_disguises_alone(evaluator, tricks):
    stack = Stack()
    [statement] = stack.documents[VIEWER]
    resources = [each.replace("$default", "*") for each in statement["Resource"]]
    changed = mutants.with_statements(stack, VIEWER, [statement | {"Resource": resources}])
    assert not any(evaluator.surprises(changed, on_routes(stack, ["x"])))
    assert any("PUT/v1/destinations/x/GET/v1/" in each for each in evaluator.surprises(changed, tricks))


@pytest.mark.parametrize("caller", CALLERS)
def test_any_small_change_to_a_callers_policy_is_caught(evaluator, caller):
    stack = Stack()
    assert mutants.survivors(evaluator, stack, caller, off_routes(stack) | on_routes(stack, ["x"])) == []
