"""Other tools' formats: a module for each, with its reader and its writer."""

from collections.abc import Iterable

from segmentation.formats import coco, cvat, dicom, label_studio, labelme, nnunet, yolo
from segmentation.formats.listing import Listing
from segmentation.formats.parsing import content_of, json_of
from segmentation.formats.writing import LEFT_OUT, LEFT_OUT_HEADER
from segmentation.io.entries import Entry

_JSON_READERS = (labelme, coco, label_studio, nnunet)


def expand(entries: list[Entry], *, predicted: bool = False, truth: Iterable[Entry] = ()) -> list[Entry]:
    """Follow each annotation file with an entry for each mask in it, and say which entries are its photos.

    A file that cannot be used gets a `problem`. The COCO files among `truth` name the images of a model's results.
    """
    listing = Listing(entries, predicted=predicted)
    for entry in listing.with_suffix(".json"):
        with listing.reading(entry):
            content = json_of(entry)
            if reader := next((each for each in _JSON_READERS if each.recognises(content)), None):
                reader.read(listing, entry, content)
            elif b'"shape_attributes"' in content:
                listing.refuse(entry, "A VIA project is not read: export it from VIA as COCO.")
    for entry in listing.with_suffix(".xml"):
        with listing.reading(entry):
            cvat.read(listing, entry)
    coco.take_all(listing, Listing(list(truth)))
    label_studio.refuse_lone_brushes(listing)
    yolo.read(listing)
    for entry in listing.with_suffix(LEFT_OUT):
        with listing.reading(entry):
            if content_of(entry).startswith(",".join(LEFT_OUT_HEADER).encode()):
                listing.pass_over(entry, "An export's list of the cases that it lacks.")
    dicom.find_unnamed(listing)
    return listing.expanded()
