"""Every public function describes its parameters and has an example that works.

Examples may use `segmentation`, `np`, and the files photo.jpg, photo_segmentation.png and unet.onnx.
"""

import doctest
import inspect

import numpy as np
import pytest
from PIL import Image

import segmentation
from segmentation.synthetic import draw_lesion
from tests.onnx_models import dark_blue, saved

FUNCTIONS = [name for name in segmentation.__all__ if inspect.isfunction(getattr(segmentation, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_parameters_and_a_working_example(name, tmp_path, monkeypatch):
    function = getattr(segmentation, name)
    described = inspect.getdoc(function).partition("Parameters\n----------")[2]
    assert [each for each in inspect.signature(function).parameters if each not in described] == []

    monkeypatch.chdir(tmp_path)
    for pixels, file in zip(draw_lesion(0), ("photo.jpg", "photo_segmentation.png"), strict=True):
        Image.fromarray(pixels).save(file)
    saved(dark_blue(input="imagenet"), "unet.onnx")
    [examples] = doctest.DocTestFinder().find(function, globs={"segmentation": segmentation, "np": np})
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed
