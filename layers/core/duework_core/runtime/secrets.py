"""Webhook secrets, in SSM. Each has a parameter of its own that never changes, so a cache is never stale."""

from contextlib import suppress
from functools import lru_cache

from botocore.exceptions import ClientError

from duework_core.runtime.aws import Aws


class Secrets:
    def __init__(self, stack: str, aws: Aws) -> None:
        self._prefix = f"/duework/{stack}/secrets/"
        self._aws = aws
        self.get = lru_cache(maxsize=1024)(self._get)

    def _get(self, id: str) -> str:
        answer = self._aws.client("ssm").get_parameter(Name=self._prefix + id, WithDecryption=True)
        return str(answer["Parameter"]["Value"])

    def put(self, id: str, secret: str) -> None:
        ssm = self._aws.client("ssm")
        ssm.put_parameter(Name=self._prefix + id, Value=secret, Type="SecureString", Overwrite=True)

    def discard(self, ids: list[str]) -> None:
        """Nothing refers to these any more, so one that stays behind harms nobody."""
        if ids:
            with suppress(ClientError):
                self._aws.client("ssm").delete_parameters(Names=[self._prefix + id for id in ids])
