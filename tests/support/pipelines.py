"""A pipeline on the test bank, with a scripted agent for each stage."""

from tests.support.jobs import replay

GATE = [{"text": "It says OK.", "checks": {"pattern": "OK"}}]


def pipeline(models=(), **stages):
    """Each stage is its replies, perhaps ending with a dictionary of its other fields."""
    providers, listed = {name: replay(*replies) for name, replies in dict(models).items()}, []
    for name, replies in stages.items():
        has_fields = isinstance(replies[-1], dict) and "tool" not in replies[-1]
        providers[name] = replay(*replies[: -1 if has_fields else None])
        listed.append({"name": name, "model": name, **(replies[-1] if has_fields else {})})
    return {"providers": providers, "stages": listed}
