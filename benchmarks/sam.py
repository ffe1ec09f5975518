"""SAM 2.1 tiny as a click tool. It needs PyTorch, transformers and `hf download facebook/sam2.1-hiera-tiny`."""

from collections.abc import Callable, Sequence

import numpy as np

from segmentation.arrays import Mask, Pixels
from segmentation.clicks.refining import Click

MODEL = "facebook/sam2.1-hiera-tiny"

type Answer = Callable[[Sequence[Click]], Mask]
type Tool = Callable[[Pixels], Answer]


def load_sam() -> Tool | None:
    """Return the tool, or None where it is not installed. Nothing is downloaded."""
    try:
        import torch
        from transformers import Sam2Model, Sam2Processor

        model = Sam2Model.from_pretrained(MODEL, local_files_only=True).eval()
        processor = Sam2Processor.from_pretrained(MODEL, local_files_only=True)
    except ImportError, OSError:
        return None
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    def look_at(pixels: Pixels) -> Answer:
        seen = processor(images=np.array(pixels), return_tensors="pt")
        embeddings, last = model.get_image_embeddings(seen["pixel_values"]), None

        def answer(clicks: Sequence[Click]) -> Mask:
            """As its authors advise: the best of three masks for one click, and later the last logits as a prompt."""
            nonlocal last
            if not clicks:
                return np.zeros(pixels.shape[:2], bool)
            prompt = processor(
                input_points=[[[[click.x, click.y] for click in clicks]]],
                input_labels=[[[int(bool(click.is_lesion)) for click in clicks]]],
                original_sizes=seen["original_sizes"],
                return_tensors="pt",
            )
            found = model(
                input_points=prompt["input_points"],
                input_labels=prompt["input_labels"],
                input_masks=last,
                image_embeddings=embeddings,
                multimask_output=len(clicks) == 1,
            )
            last = found.pred_masks[:, :, int(found.iou_scores.argmax())]
            return np.asarray(torch.nn.functional.interpolate(last, pixels.shape[:2], mode="bilinear")[0, 0] > 0)

        return answer

    return look_at
