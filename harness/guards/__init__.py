"""Guards: declarative rules made from incidents."""

from harness.guards.firing import GUARD, Objection, objections, objections_to
from harness.guards.rule import Guard, load_guards

__all__ = ["GUARD", "Guard", "Objection", "load_guards", "objections", "objections_to"]
