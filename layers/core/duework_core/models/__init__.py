"""The wire contract, with the requests and replies of one noun in each file.

The API, the Python client and the CLI share it, so it must load no AWS client.
"""
