"""Encrypts and decrypts the secrets that are stored in the table. Their key is in SSM, as is that of opt-outs."""

import base64
import hmac
import os
from functools import lru_cache
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from duework_core.runtime.aws import Aws
from duework_core.runtime.telemetry import aws_code

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class SecretLost(Exception):
    """The secret's parameter or its encryption key is gone. The only remedy is a new secret."""


class Secrets:
    def __init__(self, stack: str, aws: Aws) -> None:
        self.prefix = f"/duework/{stack}/"
        self._aws = aws
        self.parameter = lru_cache(maxsize=1024)(self._parameter)  # safe, as no parameter is ever rewritten

    def _parameter(self, name: str) -> str:
        try:
            answer = self._aws.client("ssm").get_parameter(Name=self.prefix + name, WithDecryption=True)
        except ClientError as error:
            if aws_code(error) == "ParameterNotFound":
                raise SecretLost from None
            raise
        return str(answer["Parameter"]["Value"])

    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(base64.b64decode(self.parameter("key")))

    def make_key(self, name: str) -> None:
        key = base64.b64encode(os.urandom(32)).decode()
        try:
            self._aws.client("ssm").put_parameter(Name=self.prefix + name, Value=key, Type="SecureString")
        except ClientError as error:
            if aws_code(error) != "ParameterAlreadyExists":  # if another call won the race, we use its key
                raise

    def keyed_hash(self, key_name: str, text: str) -> str:
        """Return a hash that cannot be tested against guesses without the key. There are few phone numbers."""
        return hmac.new(self.parameter(key_name).encode(), text.encode(), "sha256").hexdigest()[:32]

    def seal(self, id: str, secret: str) -> str:
        """Encrypt a secret, bound to its id. The first call creates the stack's key."""
        try:
            cipher = self._cipher()
        except SecretLost:
            self.make_key("key")
            cipher = self._cipher()
        nonce = os.urandom(_NONCE_BYTES)
        return base64.b64encode(nonce + cipher.encrypt(nonce, secret.encode(), id.encode())).decode()

    def open(self, id: str, sealed: str) -> str:
        from cryptography.exceptions import InvalidTag

        data = base64.b64decode(sealed)
        try:
            return self._cipher().decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], id.encode()).decode()
        except InvalidTag:
            raise SecretLost from None
