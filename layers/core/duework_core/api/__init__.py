"""HTTP, and nothing else. `requests` and `responses` load no AWS client, so the Python client shares them."""
