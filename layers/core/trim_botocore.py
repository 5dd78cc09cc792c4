"""Removes from a built layer's botocore the data of every service that duework does not call.

At each cold start botocore lists every service and parses all of their endpoints. Their models are also most of the
layer's size.
"""

import gzip
import json
import shutil
import sys
from pathlib import Path

SERVICES = ("dynamodb", "events", "pinpoint-sms-voice-v2", "s3", "sesv2", "sqs", "ssm", "sts")


def trim(data: Path) -> None:
    for folder in data.iterdir():
        if folder.is_dir() and folder.name not in SERVICES:
            shutil.rmtree(folder)
    models = (json.loads(gzip.decompress(path.read_bytes())) for path in data.glob("*/*/service-2.json.gz"))
    prefixes = {model["metadata"]["endpointPrefix"] for model in models}
    endpoints = json.loads((data / "endpoints.json").read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {name: each for name, each in partition["services"].items() if name in prefixes}
    (data / "endpoints.json").write_text(json.dumps(endpoints))


if __name__ == "__main__":
    trim(Path(sys.argv[1], "botocore/data"))
