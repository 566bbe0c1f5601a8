import math
from datetime import timedelta


class Refusal(Exception):
    """A request that cannot be carried out. The message is for the person who made it, and nothing was changed."""


class Invalid(Refusal):
    """What was sent is wrong in itself, whatever the state of things."""


class TooMany(Refusal):
    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.retry_after = str(math.ceil(wait.total_seconds()))
