"""A method's named settings as a JSON file, which needs no database."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from segmentation.errors import InputError
from segmentation.methods import get_method
from segmentation.methods.base import Method

SUFFIX = ".json"


class Settings(BaseModel):
    format: Literal["lesionweb settings 1"] = "lesionweb settings 1"
    name: str
    method: str
    params: dict[str, Any]
    fitted_on: list[str] = []
    """The cases that the settings were fitted on, beyond the method's own: photos' hashes and ISIC names."""

    def as_method(self) -> Method:
        method = get_method(self.method)
        fitted_on = method.fitted_on.union(self.fitted_on)
        return replace(method, label=self.name, defaults=method.params(self.params), fitted_on=fitted_on)

    def encode(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


def read_settings(path: str | PathLike[str]) -> Settings:
    try:
        return Settings.model_validate_json(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValidationError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a file of lesionweb settings, such as `tune --out` writes.") from error
