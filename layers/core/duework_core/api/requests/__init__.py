"""What callers send, a file a noun."""
