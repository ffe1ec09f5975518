"""The network: an EdgeNeXt encoder and a light top-down decoder."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

SIDE = 128
DECODER_WIDTHS = (24, 48, 80, 96)


class LesionNetwork(nn.Module):
    """Map RGB in 0..255, (N, 3, SIDE, SIDE), to lesion logits at half that width and height."""

    mean: Tensor
    spread: Tensor

    def __init__(self, backbone: str, *, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(backbone, pretrained=pretrained, features_only=True, drop_path_rate=0.05)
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
        self.head = nn.Sequential(nn.Conv2d(DECODER_WIDTHS[0], 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, images: Tensor) -> Tensor:
        features = self.encoder((images - self.mean) / self.spread)
        *finer, merged = (lateral(feature) for lateral, feature in zip(self.laterals, features, strict=True))
        merged = merged + self.context(merged.mean((2, 3), keepdim=True))
        for level in reversed(range(len(finer))):
            coarse = functional.interpolate(self.narrowers[level](merged), scale_factor=2.0, mode="bilinear")
            merged = self.mixers[level](coarse + finer[level])
        logits: Tensor = self.head(merged)
        return logits


def _block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
