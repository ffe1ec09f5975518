from typing import Any

from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from lesionweb.accounts.models import UserRequest
from lesionweb.api.routes.methods import json_object
from lesionweb.api.shapes import Page, Paging, Text, page_of
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.models import Role
from lesionweb.evaluation.models import Configuration, ModelFile
from lesionweb.evaluation.own_models import services
from lesionweb.web.server import PHOTO_SLOTS

router = Router(tags=["Models"])


class ModelUpload(Schema):
    name: Text = Field(description="What runs call it. A name that was used before gets a new version.")
    input: Text = Field("", description="`0-1` (the default), `0-255`, `imagenet`, or `centred` for -1 to 1.")
    channels: Text = Field("", description="`rgb` (the default) or `bgr`.")
    fit: Text = Field("", description="`squeeze` (the default), `pad` or `pad-corner`.")
    params: Text = Field("{}", description="A JSON object of other declarations, such as `width` and `height`.")


class Model(Schema):
    id: int
    name: str
    version: int | None = Field(description="The newest that uses this file; null until it is added on its page.")
    description: str
    sha256: str
    params: dict[str, Any]


@router.post("/datasets/{int:pk}/models", response={201: Model})
def upload_model(request: UserRequest, pk: int, upload: Form[ModelUpload], file: File[UploadedFile]) -> object:
    """Add an ONNX file as a method. `name` can be given to a run at once."""
    dataset, user = get_dataset(request.user, pk, Role.EDITOR), request.user
    declared = json_object(upload.params) | upload.model_dump(exclude={"name", "params"}, exclude_defaults=True)
    with PHOTO_SLOTS:
        row = services.store_model(
            dataset=dataset,
            name=upload.name,
            file=file.open(),
            filename=file.name or "",
            size=file.size or 0,
            declared=declared,
            user=user,
        )
        return Status(201, _described(row, services.declare(model_file=row, declared=declared, user=user)))


@router.get("/datasets/{int:pk}/models", response=Page[Model])
def list_models(request: UserRequest, pk: int, paging: Query[Paging]) -> object:
    rows = get_dataset(request.user, pk).model_files.all()
    return page_of(request, rows, paging, lambda row: _described(row, services.versions_of(row).first()))


@router.delete("/models/{int:pk}", response={204: None})
def delete_model(request: UserRequest, pk: int) -> object:
    """Remove the file. Finished runs keep their results."""
    services.delete_model(model_file=services.get_model_file(request.user, pk), user=request.user)
    return Status(204, None)


def _described(row: ModelFile, saved: Configuration | None) -> Model:
    return Model(
        id=row.pk,
        name=row.name,
        version=saved.revision if saved else None,
        description=row.method().description,
        sha256=row.sha256,
        params=saved.params if saved else {},
    )
