"""Asks iam-simulate whether a stack's policies allow a request."""

import json
from dataclasses import dataclass
from functools import cache

from tests.iam.stack import ACCOUNT


@dataclass(frozen=True)
class Request:
    who: str  # a role or a managed policy of the template, the name of a service, or the ARN of a stranger
    action: str
    resource: str
    context: tuple = ()  # pairs of a condition key and its value


def expect(*, allowed=(), refused=()):
    """Return a dictionary that says of each request whether it must be allowed."""
    allowed, refused = dict.fromkeys(allowed, True), dict.fromkeys(refused, False)
    assert not allowed.keys() & refused.keys()
    return allowed | refused


class Evaluator:
    def __init__(self, process):
        self._process = process
        self._ask = cache(self._ask)

    def _ask(self, line):
        print(line, file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert "result" in answer, f"{answer} for {line}"  # a request that makes no sense must not count as refused
        return answer["result"] == "Allowed"

    def allows(self, stack, request):
        fields = request.resource.split(":")
        owner = fields[4] if len(fields) > 4 and fields[4] else ACCOUNT
        principal = stack.principal(request.who)
        simulation = {
            "identityPolicies": [
                {"name": f"policy{n}", "policy": each} for n, each in enumerate(stack.policies_of(request.who))
            ],
            "resourcePolicy": stack.policy_on(request.resource),
            "request": {
                "principal": principal,
                "action": request.action,
                "resource": {"accountId": owner, "resource": request.resource},
                "contextVariables": {"aws:SecureTransport": "true"} | dict(request.context),
            },
        }
        if owner != ACCOUNT or request.action.startswith("kms:"):
            # The resource's owner trusts this account with everything, so that only the stack's policies decide.
            root = f"arn:{stack.partition}:iam::{ACCOUNT}:root"
            trust = {"Effect": "Allow", "Principal": {"AWS": root}, "Action": "*", "Resource": "*"}
            simulation["resourcePolicy"] = {"Version": "2012-10-17", "Statement": [trust]}
        return self._ask(json.dumps({name: part for name, part in simulation.items() if part is not None}))

    def surprises(self, stack, expected):
        """Yield a sentence for each request that the policies do not treat as expected."""
        for request, must_allow in expected.items():
            if self.allows(stack, request) != must_allow:
                yield f"{'refuses' if must_allow else 'allows'} {request}"
