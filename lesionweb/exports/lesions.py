"""The lesions themselves: their crops, and the table of their measurements."""

from collections.abc import Iterator

from lesionweb.datasets.cases.photos import case_pixels
from lesionweb.evaluation.scores.measurements import measure_each
from lesionweb.exports.cases import Cases, Chosen, Lacking
from segmentation.formats.writing import Files, Table
from segmentation.lesions.measurements import MEASUREMENTS
from segmentation.lesions.pictures import crop_lesion, encode_png

NO_LESION = "No lesion found."


def crop_files(cases: Cases) -> Files:
    margin, blank = cases.export.margin / 100, cases.export.background == "blank"

    def read(chosen: Chosen) -> tuple[Chosen, bytes]:
        if not chosen.mask:
            raise Lacking(cases.no_mask)
        if (crop := crop_lesion(case_pixels(chosen.case), chosen.mask.read(), margin=margin, blank=blank)) is None:
            raise Lacking(NO_LESION)
        return chosen, encode_png(crop)

    with Table("image_id") as metadata:
        for chosen, picture in cases.read(read):
            metadata.add([chosen.case.name], chosen.attributes)
            yield f"{chosen.case.name}_crop.png", picture
        if metadata.attributes:
            yield "metadata.csv", metadata.as_csv()


def measurements_csv(cases: Cases) -> Iterator[bytes]:
    """Every case has a row. One without measurements says why in its note."""
    with Table("case", "unit", *MEASUREMENTS, "note") as table:
        for batch in cases.batches():
            outlines = ((each.case, each.mask, "" if each.mask else cases.no_mask) for each in batch)
            measured = zip(batch, measure_each(outlines, cases.export.dataset), strict=True)
            for chosen, (case, values, unit, note) in cases.tally.each(measured):
                if chosen.mask and not values:
                    cases.tally.skip(case.name, note)
                cells = (None if (value := values.get(key)) is None else round(value, 4) for key in MEASUREMENTS)
                table.add([case.name, unit, *cells, note or ("" if values["area"] else NO_LESION)], chosen.attributes)
        yield from table.as_csv()
