import uuid
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.urls import reverse

from lesionweb.datasets.models import Dataset
from lesionweb.datasets.models.masks import WriteOnce
from lesionweb.storage.files import read_stored
from segmentation.methods import method_keys

if TYPE_CHECKING:
    from segmentation.methods.base import Method

KEY_PREFIX = "model-"


def new_key() -> str:
    return f"{KEY_PREFIX}{uuid.uuid4().hex}"


def is_model(key: str) -> bool:
    return key.startswith(KEY_PREFIX) and key not in method_keys()


class OfMethod:
    """For rows whose `method` may be a model's key, which means nothing to people."""

    method: str

    @property
    def of_model(self) -> bool:
        return is_model(self.method)

    @property
    def method_name(self) -> str:
        if not self.of_model:
            return self.method
        return ModelFile.objects.filter(key=self.method).values_list("name", flat=True).first() or "a deleted model"


class ModelFile(WriteOnce):
    """An uploaded ONNX model. It is a method with a key; what a user declares about it is a named Configuration."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="model_files")
    key = models.CharField(max_length=100, unique=True, default=new_key, help_text="Its configurations' `method`.")
    name = models.TextField()
    filename = models.TextField()
    file = models.FileField(db_index=True)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    graph = models.JSONField(help_text="The fields of `segmentation.models.graph.Graph`.")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("evaluation:model", args=[self.pk])

    def method(self) -> Method:
        from segmentation.models.graph import Graph
        from segmentation.models.onnx_files import OnnxModel

        read = partial(read_stored, str(self.file), self.sha256)
        return OnnxModel(self.sha256, Graph(**self.graph), read).method(self.name)
