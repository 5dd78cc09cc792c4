"""Runs on the built layer: a handler on recorded replies, then bare botocore making the same calls."""

import json
import os
import sys
import time
from collections import Counter
from datetime import datetime
from io import BytesIO, StringIO
from random import Random
from types import SimpleNamespace

import botocore.handlers
from botocore.awsrequest import AWSResponse
from botocore.session import Session


def signature(operation, body):
    """What a reply depends on, leaving out tokens and times."""
    request = json.loads(body) if operation else {}
    values = request["ExpressionAttributeValues"].values() if operation == "Query" else []
    key = request.get("Key", {})
    if operation == "UpdateItem" and not key.get("pk", {}).get("S", "").startswith("learned"):
        key = key.get("pk", {}).get("S", "").partition("#")[0]
    parts = [request.get(name) for name in ("IndexName", "Limit", "ExclusiveStartKey")]
    return json.dumps([operation, key, [each.get("S") for each in values], parts], sort_keys=True)


def canned(replies):
    def answer(request, **_):
        operation = request.headers.get("X-Amz-Target", b"").decode().rpartition(".")[2]
        if operation == "BatchGetItem" and request.body not in replies:  # PynamoDB splits its keys in no fixed way
            [(table, wanted)] = json.loads(request.body)["RequestItems"].items()
            items = [replies.get(f"{key['pk']['S']} {key['sk']['S']}") for key in wanted["Keys"]]
            replies[request.body] = json.dumps({"Responses": {table: list(filter(None, items))}, "UnprocessedKeys": {}})
        body = (
            replies[request.body] if operation == "BatchGetItem" else replies[signature(operation, request.body)]
        ).encode()
        raw = SimpleNamespace(stream=lambda: [body], read=BytesIO(body).read)
        return AWSResponse(request.url, 200, {}, raw)

    return answer


def peak_megabytes():
    with open("/proc/self/status") as status:
        return next(round(int(line.split()[1]) / 1024) for line in status if line.startswith("VmHWM"))


def main(recording):
    from importlib import import_module

    from aws_lambda_powertools import Logger

    from duework_core.runtime.clock import Clock
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings
    from duework_core.runtime.threads import Threads
    from duework_core.store.binding import bind

    class Stopped(Clock):
        def now(self):
            return now

        def sleep_until(self, at):
            pass

    def note(params, model, **_):
        call = (model.service_model.service_name, model.name, dict(params))
        # Real threads can race to write the same wake note, which the recording wrote once.
        is_repeated_note = params.get("Item", {}).get("pk", {}).get("S", "").startswith("wake#") and call in calls
        if not (figures or is_repeated_note):
            calls.append(call)

    now, name = datetime.fromisoformat(recording["now"]), recording["function"]
    handle = import_module("duework_core.api.app" if name == "api" else f"duework_core.duties.{name}").handle
    calls, figures, logs = [], {}, StringIO()
    # PynamoDB makes sessions of its own, and these reach them too.
    botocore.handlers.BUILTIN_HANDLERS += [
        ("before-send", canned(recording["replies"])),
        ("provide-client-params", note),
    ]
    settings, session = Settings.from_environment(os.environ), Session()
    outputs = {"log": Logger(stream=logs), "write_metrics": logs.write}
    runtime = Runtime(settings, session, clock=Stopped(), threads=Threads(), random=Random(0), **outputs)
    bind(settings)
    runtime.queues.receive = lambda url: []  # how often a worker looks for more depends on the wall clock
    context = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)
    handle(runtime, recording["event"], context)
    assert '"ERROR"' not in logs.getvalue(), logs.getvalue()[:2000]
    # Sends that wait for a slot read their destination again. In the recording no call takes time, so none waits.
    made, recorded = Counter(service for service, _, _ in calls), Counter(recording["services"])
    assert not recorded - made and made - recorded <= Counter(dynamodb=int(name == "deliver")), (made, recorded)
    figures |= {"calls": len(calls), "peak_megabytes": peak_megabytes()}
    bare = {service: session.create_client(service, endpoint_url=settings.endpoint_url) for service in recorded}

    def cpu_seconds(work):
        began = time.process_time()
        work()
        return time.process_time() - began

    def ours(each):
        runtime.threads.each = each
        return cpu_seconds(lambda: handle(runtime, recording["event"], context))

    def make_calls():
        for service, operation, params in calls:
            bare[service]._make_api_call(operation, dict(params))

    runs = [
        {
            "threads": ours(Threads().each),
            "one thread": ours(lambda work, items: [work(item) for item in items]),
            "bare": cpu_seconds(make_calls),
        }
        for _ in range(recording["repeats"])
    ]
    print(json.dumps(figures | {"runs": runs}))


if __name__ == "__main__":
    main(json.load(sys.stdin))
