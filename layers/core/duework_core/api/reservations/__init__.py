"""Reservations, which the code calls holds."""
