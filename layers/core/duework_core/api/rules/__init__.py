"""Recurring rules."""
