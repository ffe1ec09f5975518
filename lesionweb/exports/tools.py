"""The formats of annotation tools and of training frameworks. Their writers are in the library."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from lesionweb.exports.cases import Cases, Chosen, Lacking
from segmentation.arrays import resize_mask
from segmentation.formats import coco, cvat, label_studio, labelme, nnunet, yolo
from segmentation.formats.photos import Takes, photo_for
from segmentation.formats.writing import About, Files, Sample, Table
from segmentation.io.names import split_named


@dataclass(frozen=True)
class Tool:
    write: Callable[[Iterable[Sample], About], Files]
    takes: Takes
    needs_masks: bool = False
    """It would learn from a photo without a mask that there is no lesion."""


TOOLS = {
    "coco": Tool(coco.write, Takes.UPRIGHT, needs_masks=True),
    "yolo": Tool(yolo.write, Takes.JPEG_OR_PNG, needs_masks=True),
    "nnunet": Tool(nnunet.write, Takes.PNG),
    "cvat": Tool(cvat.write, Takes.JPEG_OR_PNG),
    "label-studio": Tool(label_studio.write, Takes.JPEG_OR_PNG),
    "labelme": Tool(labelme.write, Takes.JPEG_OR_PNG),
}


def tool_files(cases: Cases) -> Files:
    export, tool = cases.export, TOOLS[cases.export.format]

    def read(chosen: Chosen) -> tuple[Chosen, Sample]:
        case, shape = chosen.case, (chosen.case.height, chosen.case.width)
        if not chosen.mask and tool.needs_masks:
            raise Lacking(cases.no_mask)
        photo, suffix = None, PurePosixPath(case.photo.name).suffix or ".dcm"
        if export.photos != "none":
            photo, suffix = photo_for(case.read_photo(), tool.takes)
        mask = chosen.mask.read() if chosen.mask else None
        if mask is not None and mask.shape != shape:
            mask = resize_mask(mask, shape)
        split = split_named(chosen.attributes.get("split", ""))
        return chosen, Sample(case.pk, chosen.stem, suffix, shape, photo, mask, split)

    def samples(metadata: Table) -> Iterator[Sample]:
        for chosen, sample in cases.read(read):
            metadata.add([chosen.stem], chosen.attributes)
            yield sample

    dataset = export.dataset
    about = About(dataset.name, dataset.source, dataset.licence, str(export.configuration or ""))
    with Table("image_id") as metadata:
        yield from tool.write(samples(metadata), about)
        if metadata.attributes:
            yield "metadata.csv", metadata.as_csv()
