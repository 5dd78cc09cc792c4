"""`make bench`. docs/operating/performance.md has the figures and their method."""
