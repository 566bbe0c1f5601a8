"""Closing what a job's daily budget leaves no time for."""


def age_out() -> None:
    """The sweeper calls this every few seconds."""
