"""Guards: declarative rules made from incidents."""

GUARD = "guard"
"""The kind of a guard's findings."""
