"""Getting due work out: claim, pace, attempt, and what the answers teach."""
