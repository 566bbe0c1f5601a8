"""JSON Schema for tool arguments."""

from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable

from harness.events import Arguments
from harness.text import explain, shorten

Schema = dict[str, Any]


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


def violations(schema: Schema, arguments: JsonValue) -> list[str]:
    """Each way in which the arguments break the schema."""
    # With an empty registry, a remote `$ref` is never fetched.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        return [
            (".".join(map(str, error.path)) + ": " if error.path else "") + shorten(error.message, 300)
            for error in validator.iter_errors(arguments)
        ]
    except Unresolvable as error:
        return [f"the tool's schema refers to {error.ref}, which is not part of it"]
    except Exception as error:  # the schema may be an agent's, and a call that cannot be checked must not run
        return [f"the tool's schema cannot be applied ({shorten(explain(error), 100)})"]


def properties(schema: Schema) -> dict[str, Schema]:
    return {name: field if isinstance(field, dict) else {} for name, field in schema.get("properties", {}).items()}


def defaults(schema: Schema) -> Arguments:
    return {name: field["default"] for name, field in properties(schema).items() if "default" in field}
