"""Store, declare and delete models. The page, the command and the API all come through here."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import IO

from django.db import transaction
from django.db.models import QuerySet

from lesionweb.accounts.models import User
from lesionweb.datasets.access import get_row
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Dataset, Role
from lesionweb.evaluation.configurations.services import check_name, save_settings
from lesionweb.evaluation.models import Configuration, ModelFile, Run
from lesionweb.storage.files import Damaged, mend, read_stored, store
from lesionweb.storage.orphans import delete_with_files, no_orphans
from segmentation.errors import InputError
from segmentation.methods.base import Method
from segmentation.models.graph import read_graph, read_model_file
from segmentation.models.onnx_files import OnnxModel
from segmentation.photo import Photo
from segmentation.segmenting import apply_method
from segmentation.synthetic import draw_lesion


def get_model_file(user: User, pk: int) -> ModelFile:
    return get_row(user, ModelFile.objects.all(), pk, Role.EDITOR)


def store_model(
    *,
    dataset: Dataset,
    name: str,
    file: IO[bytes],
    filename: str,
    size: int,
    declared: Mapping[str, object] | None = None,
    user: User | None = None,
) -> ModelFile:
    """Keep a file that works as `declared`. It is a method only after `declare`. The same file again is not copied."""
    name, content = check_name(name, dataset, uploaded=False), read_model_file(file, filename, size)
    sha256, graph = hashlib.sha256(content).hexdigest(), read_graph(content)
    _try(OnnxModel(sha256, graph, lambda: content).method(name), declared or {})
    same = dataset.model_files.filter(sha256=sha256)
    for twin in same:
        try:
            read_stored(twin.file, sha256)
        except Damaged:
            mend(twin.file, content)
    with no_orphans():
        stored = same.values_list("file", flat=True).first() or store(content, "models", ".onnx")
        with transaction.atomic():
            Dataset.objects.select_for_update().get(pk=dataset.pk)  # Two uploads at once make one row.
            row, new = dataset.model_files.get_or_create(
                name=name,
                sha256=sha256,
                defaults={
                    "filename": PurePosixPath(filename).name,
                    "file": stored,
                    "size": len(content),
                    "graph": asdict(graph),
                    "created_by": user,
                },
            )
            if new:
                record(user, dataset, "imported", f"the model {name}, from {row.filename}")
    return row


def declare(*, model_file: ModelFile, declared: Mapping[str, object], user: User | None = None) -> Configuration:
    """Make the model a method under its name. Another file, or other declarations, are the name's next version."""
    _try(model_file.method(), declared)
    return save_settings(model_file.key, declared, name=model_file.name, dataset=model_file.dataset, user=user)


def versions_of(model_file: ModelFile) -> QuerySet[Configuration]:
    """Return the versions of the model's name that use this file, the newest first."""
    return model_file.dataset.configurations.filter(method=model_file.key, name=model_file.name).order_by("-pk")


@transaction.atomic
def delete_model(*, model_file: ModelFile, user: User | None = None) -> None:
    """Remove the file. Finished runs keep their masks and scores."""
    if Run.objects.filter(state=Run.State.RUNNING, slots__configuration__method=model_file.key).exists():
        raise InputError(f"A run is using {model_file.name}. Delete it once that has ended.")
    record(user, model_file.dataset, "deleted", f"the model {model_file.name}, from {model_file.filename}")
    delete_with_files(ModelFile.objects.filter(pk=model_file.pk))


def _try(method: Method, declared: Mapping[str, object]) -> None:
    """Refuse now what would fail on every case of a run, such as a size that the graph cannot take."""
    apply_method(Photo.from_pixels(draw_lesion(0, (192, 256))[0]), method, method.params(declared))
