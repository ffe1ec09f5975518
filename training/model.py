"""The network: an EdgeNeXt encoder, a light top-down decoder, and heads that judge the whole picture."""

from pathlib import Path
from typing import NamedTuple

import onnx
import timm
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

SIDE = 128
DECODER_WIDTHS = (24, 48, 80, 96)
HIDDEN_WIDTH = 64


class Answer(NamedTuple):
    """Every part is a logit. The maps have half the picture's width and height."""

    lesion: Tensor
    """The map for a reference of unknown style."""
    styled: Tensor
    """Two maps. For a reference of a known style, add the first to `lesion`, and the style times the second."""
    subject: Tensor
    """Whether the picture shows a lesion, plain skin or something else, in the order of `training.views.Subject`."""
    jaccard: Tensor
    """How well `lesion` will agree with the reference."""


class LesionNetwork(nn.Module):
    """Takes RGB in 0..255, shaped (N, 3, SIDE, SIDE)."""

    mean: Tensor
    spread: Tensor

    def __init__(self, backbone: str, *, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(backbone, pretrained=pretrained, features_only=True, drop_path_rate=0.1)
        # On a CPU the gradients of the first stage and of the depthwise filters are dear for so few weights.
        for name, part in self.encoder.named_modules():
            if name.startswith(("stem", "stages_0")) or getattr(part, "groups", 1) > 1:
                part.requires_grad_(False)
        channels = self.encoder.feature_info.channels()
        self.register_buffer("mean", torch.tensor([123.7, 116.3, 103.5]).view(1, 3, 1, 1))
        self.register_buffer("spread", torch.tensor([58.4, 57.1, 57.4]).view(1, 3, 1, 1))
        self.laterals = nn.ModuleList(map(_block, channels, DECODER_WIDTHS, [1] * 4, strict=False))
        self.context = nn.Conv2d(DECODER_WIDTHS[-1], DECODER_WIDTHS[-1], 1)
        self.narrowers = nn.ModuleList(map(_block, DECODER_WIDTHS[1:], DECODER_WIDTHS, [1] * 3, strict=False))
        self.mixers = nn.ModuleList(map(_block, DECODER_WIDTHS, DECODER_WIDTHS, [3] * 3, strict=False))
        self.head, self.style_head = (
            nn.Sequential(nn.Conv2d(DECODER_WIDTHS[0], 4 * maps, 3, padding=1), nn.PixelShuffle(2)) for maps in (1, 2)
        )
        self.subject_head = _perceptron(sum(channels[1:]) + channels[-1], 3)
        self.jaccard_head = _perceptron(2 * DECODER_WIDTHS[0] + DECODER_WIDTHS[-1] + 2, 1)

    def forward(self, images: Tensor) -> Answer:
        features = self.encoder((images - self.mean) / self.spread)
        *finer, deepest = (lateral(feature) for lateral, feature in zip(self.laterals, features, strict=True))
        merged = deepest + self.context(deepest.mean((2, 3), keepdim=True))
        for level in reversed(range(len(finer))):
            coarse = functional.interpolate(self.narrowers[level](merged), scale_factor=2.0, mode="bilinear")
            merged = self.mixers[level](coarse + finer[level])
        lesion = self.head(merged).float()
        pooled = [feature.mean((2, 3)) for feature in features[1:]] + [features[-1].amax((2, 3))]
        subject = self.subject_head(torch.cat([functional.layer_norm(each, each.shape[1:]) for each in pooled], 1))
        jaccard = self.jaccard_head(_describe_outline(lesion.detach(), merged.detach(), deepest.detach()))
        return Answer(lesion, self.style_head(merged).float(), subject.float(), jaccard.float())

    def start_from(self, exported: Path) -> None:
        """Take the weights of an exported network. Heads that it lacks stay as they are."""
        graph = onnx.load(exported).graph
        stored = {
            # The exporter gives this name to a bias that it folded out of a batch normalisation.
            tensor.name.removesuffix(".half").replace(".weight_bias", ".bias"): torch.tensor(
                numpy_helper.to_array(tensor)
            )
            for tensor in graph.initializer
        }
        # It also transposes and renames the encoder's linear layers. Each is known by the bias that is added next.
        products = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
        for node in graph.node:
            if node.op_type == "Add" and node.input[0] in products and node.input[1].endswith(".bias"):
                stored[node.input[1].removesuffix("bias") + "weight"] = stored[products[node.input[0]]].T
        known = self.state_dict()
        missing, _ = self.load_state_dict({name: stored[name] for name in known.keys() & stored.keys()}, strict=False)
        if lacking := [name for name in missing if "_head." not in name]:
            raise ValueError(f"{exported} has no weights for {', '.join(lacking)}")


def _describe_outline(logits: Tensor, fine: Tensor, deepest: Tensor) -> Tensor:
    """Pool the decoder's features inside the outline and along it, and add its size and the width of its edge."""
    inside = functional.avg_pool2d(logits.sigmoid(), 2)
    edge = functional.avg_pool2d(logits.sigmoid() * (-logits).sigmoid(), 2)
    areas = [weight.sum((2, 3)) + 0.1 for weight in (inside, edge)]
    pooled = [(fine * weight).sum((2, 3)) / area for weight, area in zip((inside, edge), areas, strict=True)]
    return torch.cat([*pooled, deepest.mean((2, 3)), areas[0].log() - 4, (areas[1] / areas[0]).log() + 3], 1)


def _block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), nn.ReLU(inplace=True))


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN_WIDTH), nn.GELU(), nn.Linear(HIDDEN_WIDTH, outputs))
