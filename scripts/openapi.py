"""Prints the OpenAPI document of this checkout, with no stack running."""

import json

from duework_core.api.app import get_openapi

print(json.dumps(get_openapi()))
