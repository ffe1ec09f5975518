"""A method's parameters as form fields. The parameter class does the checking."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import QueryDict

from segmentation.methods.base import Method
from segmentation.preprocess.params import PipelineParams


@dataclass(frozen=True)
class ParameterField:
    name: str
    label: str
    help: str
    value: str
    choices: list[str]
    low: float | None
    high: float | None
    whole: bool
    shared: bool
    """Whether it belongs to the pre-processing that methods share, which forms fold away."""


def parameter_fields(method: Method, changes: Mapping[str, object], prefix: str) -> list[ParameterField]:
    values = method.defaults.model_dump(mode="json") | dict(changes)
    return [
        ParameterField(
            name=f"{prefix}{name}",
            label=name.replace("_", " "),
            help=schema.get("description", ""),
            value=_text(values[name]),
            choices=[_text(each) for each in schema.get("enum", [True, False] * (schema.get("type") == "boolean"))],
            low=schema.get("minimum"),
            high=schema.get("maximum"),
            whole=schema.get("type") == "integer",
            shared=isinstance(method.defaults, PipelineParams) and name in PipelineParams.model_fields,
        )
        for name, schema in method.defaults.model_json_schema()["properties"].items()
    ]


def submitted_changes(form: QueryDict, prefix: str) -> dict[str, str]:
    """Return the parameters that a form sent. An empty field leaves the default."""
    return {name.removeprefix(prefix): str(form[name]) for name in form if name.startswith(prefix) and form[name]}


def _text(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
