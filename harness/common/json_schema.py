"""JSON Schema for tool arguments."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable

from harness.common.text import as_text, explain, shorten

Schema = dict[str, Any]
_SECONDS_A_PATTERN = 1
_DEMANDS = {
    "type": "be {}",
    "enum": "be {}",
    "const": "be {}",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "minItems": "have at least {} in its list",
    "maxItems": "have at most {} in its list",
    "pattern": "match the pattern {}",
}
_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def check_any_schema(schema: Schema) -> Schema:
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"This is not a valid JSON Schema: {error.message}.") from None
    except (TypeError, AttributeError) as error:
        raise ValueError(f"This is not a valid JSON Schema: {error}.") from None
    return schema


def check_schema(schema: Schema) -> Schema:
    """Of a tool's parameters."""
    if check_any_schema(schema).get("type", "object") != "object":
        raise ValueError("The parameters must have 'type: object', with one property for each argument.")
    return {"type": "object", **schema}


class Fault(NamedTuple):
    path: tuple[str, ...]
    problem: str
    """Where there is a path, it completes a sentence about the value."""

    def __str__(self) -> str:
        return f"{'.'.join(self.path)}: {self.problem}" if self.path else self.problem


def faults(schema: Schema, value: JsonValue) -> list[Fault]:
    """Each way in which the value breaks the schema."""
    # With an empty registry, a remote `$ref` is never fetched.
    validator = _with_timed_patterns(validator_for(schema, Draft202012Validator))(schema, registry=Registry())
    try:
        return [Fault(tuple(map(str, error.path)), _problem(error)) for error in validator.iter_errors(value)]
    except Unresolvable as error:
        return [Fault((), f"the tool's schema refers to {error.ref}, which is not part of it")]
    except Exception as error:  # the schema may be an agent's, and a call that cannot be checked must not run
        return [Fault((), f"the tool's schema cannot be applied ({shorten(explain(error), 100)})")]


def violations(schema: Schema, value: JsonValue) -> list[str]:
    return list(map(str, faults(schema, value)))


def _problem(error: ValidationError) -> str:
    """An approver reads it, and so does the model."""
    if error.validator == "anyOf":  # as an optional argument is written
        error = next((each for each in error.context or () if each.validator != "type"), error)
    if demand := _DEMANDS.get(str(error.validator)):
        wanted: Any = error.validator_value if isinstance(error.validator_value, list) else [error.validator_value]
        names = _TYPES if error.validator == "type" else {}
        words = " or ".join(names.get(each, each) for each in map(as_text, wanted))
        return f"must {demand.format(shorten(words, 200))}, and is {shorten(repr(error.instance), 80)}"
    return f"does not fit: {shorten(error.message, 300)}" if error.path else shorten(error.message, 300)


@cache
def _with_timed_patterns(validator: type[Validator]) -> Any:
    """`re` can take hours over a short text, and no other thread runs meanwhile."""

    def pattern(validator: Validator, wanted: str, value: Any, _: Schema) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex.search(wanted, value, timeout=_SECONDS_A_PATTERN, concurrent=True):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    return extend(validator, {"pattern": pattern})  # type: ignore[no-untyped-call]


def properties(schema: Schema) -> dict[str, Schema]:
    return {name: field if isinstance(field, dict) else {} for name, field in schema.get("properties", {}).items()}


def defaults(schema: Schema) -> dict[str, JsonValue]:
    return {name: field["default"] for name, field in properties(schema).items() if "default" in field}
