"""What callers and operators ask for, a file a noun. Each returns plain data, and knows no HTTP."""
