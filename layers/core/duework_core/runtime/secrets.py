"""Secrets are sealed in the table, under one key of the stack's in SSM. Release 1.0 gave each a parameter instead."""

import base64
import os
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from duework_core.runtime.aws import Aws
from duework_core.runtime.telemetry import aws_code

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class SecretLost(Exception):
    """Its parameter or its key is gone. Only a new secret mends that."""


class Secrets:
    def __init__(self, stack: str, aws: Aws) -> None:
        self._prefix = f"/duework/{stack}/"
        self._aws = aws
        self.parameter = lru_cache(maxsize=1024)(self._parameter)  # none is ever rewritten

    def _parameter(self, name: str) -> str:
        try:
            answer = self._aws.client("ssm").get_parameter(Name=self._prefix + name, WithDecryption=True)
        except ClientError as error:
            if aws_code(error) == "ParameterNotFound":
                raise SecretLost from None
            raise
        return str(answer["Parameter"]["Value"])

    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(base64.b64decode(self.parameter("key")))

    def _make_key(self) -> None:
        key = base64.b64encode(os.urandom(32)).decode()
        try:
            self._aws.client("ssm").put_parameter(Name=self._prefix + "key", Value=key, Type="SecureString")
        except ClientError as error:
            if aws_code(error) != "ParameterAlreadyExists":  # another call was first, and its key stands
                raise

    def seal(self, id: str, secret: str) -> str:
        try:
            cipher = self._cipher()
        except SecretLost:
            self._make_key()
            cipher = self._cipher()
        nonce = os.urandom(_NONCE_BYTES)
        return base64.b64encode(nonce + cipher.encrypt(nonce, secret.encode(), id.encode())).decode()

    def open(self, id: str, sealed: str | None) -> str:
        if sealed is None:
            return self.parameter(f"secrets/{id}")
        from cryptography.exceptions import InvalidTag

        data = base64.b64decode(sealed)
        try:
            return self._cipher().decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], id.encode()).decode()
        except InvalidTag:
            raise SecretLost from None

    def discard(self, ids: list[str]) -> None:
        """Parameters of release 1.0. Nothing refers to them any more, so one that stays behind harms nobody."""
        if ids:
            with suppress(ClientError):
                self._aws.client("ssm").delete_parameters(Names=[f"{self._prefix}secrets/{id}" for id in ids])
