"""One file a channel. Each `send` makes one attempt and sorts the answer into an outcome."""
