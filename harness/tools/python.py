"""Python functions as tools. The signature gives the schema, and the docstring the description."""

import asyncio
import importlib
import inspect
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_json

from harness.events import Arguments, ToolSpec
from harness.text import digest, explain, suggest
from harness.tools.base import NoAnswer, ToolError, ToolUnavailable
from harness.tools.config import PythonTool

_KEY_PARAMETER = "idempotency_key"
_loading = threading.Lock()


class FunctionTool:
    def __init__(self, function: Callable[..., Any], name: str, timeout: float, **spec: Any) -> None:
        self.timeout, self._function = timeout, function
        signature = inspect.signature(function, eval_str=True)
        self._parameters = _model_of(name, signature)
        self._takes_key = _KEY_PARAMETER in signature.parameters
        spec["description"] = spec.get("description") or inspect.getdoc(function) or ""
        self.spec = ToolSpec(name=name, parameters=self._parameters.model_json_schema(), **spec)

    @classmethod
    def declared(cls, config: PythonTool, folder: str, files: dict[str, str]) -> "FunctionTool":
        function, name = _find_function(config, Path(folder), files), config.name or config.function
        try:
            return cls(function, name, config.timeout, description=config.description, side_effect=not config.read_only)
        except (PydanticUserError, NameError, ValueError) as error:
            cause = str(error).partition(". ")[0]
            raise ToolUnavailable(f"The parameters of {config.python} must have JSON types: {cause}.") from error

    def call(self, arguments: Arguments, key: str) -> str:
        try:
            parsed = self._parameters.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ToolError(f"Invalid arguments: {'; '.join(faults)}") from error
        values = {str(field.alias): getattr(parsed, name) for name, field in self._parameters.model_fields.items()}
        try:
            result = self._function(**values, **({_KEY_PARAMETER: key} if self._takes_key else {}))
            if inspect.iscoroutine(result):
                result = asyncio.run(result)
        except (ToolError, NoAnswer, ToolUnavailable):
            raise
        except (Exception, SystemExit) as error:
            raise ToolError(explain(error)) from error
        return result if isinstance(result, str) else to_json(result, fallback=str, inf_nan_mode="strings").decode()


def _model_of(name: str, signature: inspect.Signature) -> type[BaseModel]:
    # Aliases let a parameter have any name, even one that pydantic keeps for itself, such as `schema`.
    fields: dict[str, Any] = {
        f"argument_{index}": (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            Field(... if parameter.default is parameter.empty else parameter.default, alias=parameter.name),
        )
        for index, parameter in enumerate(signature.parameters.values())
        if parameter.name != _KEY_PARAMETER and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    return create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def _find_function(config: PythonTool, folder: Path, files: dict[str, str]) -> Callable[..., Any]:
    try:
        if config.module in files:
            module = _module_from_source(folder / config.module, files[config.module])
        else:
            module = importlib.import_module(config.module)
    except (Exception, SystemExit) as error:
        raise ToolUnavailable(f"{config.module} could not be imported: {explain(error)}") from error
    function: Callable[..., Any] | None = getattr(module, config.function, None)
    if not callable(function):
        known = (name for name, value in vars(module).items() if inspect.isfunction(value))
        raise ToolUnavailable(f"{config.module} has no function '{config.function}'. {suggest(config.function, known)}")
    return function


def _module_from_source(path: Path, source: str) -> ModuleType:
    """Run the source that the job version stored, so that a later edit cannot change what was approved."""
    name = f"_secondlook_tools_{digest([str(path), source])[:16]}"
    with _loading:
        if name not in sys.modules:
            if str(path.parent) not in sys.path:
                sys.path.append(str(path.parent))
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            try:
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))  # noqa: S102 (the operator's own file)
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
