"""The HTTP API. `requests` and `responses` import only Pydantic and the domain, so the client shares them."""
