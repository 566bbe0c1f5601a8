"""The base of every section of a job file, and the small types that they share."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator
from pydantic_core import PydanticCustomError

from harness.common.text import suggest

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_fields(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "hint": suggest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_field", "There is no such field. {hint}", context)
        return data


class WrittenNumber:
    """An item of a list that YAML reads as a number, and that would not be spelt the same again: 9.90, or 007."""

    written: str


class WrittenFloat(WrittenNumber, float):
    pass


class WrittenInt(WrittenNumber, int):
    pass


def read_duration(text: str) -> float:
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([dhms])", text.strip()):
        return float(match[1]) * _UNITS[match[2]]
    raise ValueError(f"'{text}' is not a duration. Write it like 30s, 10m, 4h or 2d.")


def _read_duration(value: object) -> object:
    return read_duration(value) if isinstance(value, str) else value


def spell_duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if seconds % size == 0), "s")
    return f"{seconds / _UNITS[unit]:f}".rstrip("0").rstrip(".") + unit


Duration = Annotated[
    float, Field(gt=0, le=365 * 86400), BeforeValidator(_read_duration), PlainSerializer(spell_duration)
]
"""Seconds."""
