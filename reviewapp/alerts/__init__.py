"""Channels, and the outbox of alerts."""
