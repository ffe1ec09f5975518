"""Take the place, date, camera and every other note out of a photo's file, without re-encoding it.

Each container is rebuilt from what decoding needs, its colour profile and its orientation, so that a note of a kind
unknown today goes too.
"""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import batched

from PIL import ExifTags, Image

from segmentation.arrays import Pixels
from segmentation.errors import InputError
from segmentation.io.decoding import exif_orientation, is_dicom, open_picture
from segmentation.io.pictures import read_picture

EXIF_HEADER = b"Exif\0\0"
UNCALIBRATED = 0xFFFF
"""The EXIF colour space of a camera set to Adobe RGB, which it then describes in tags and not in a profile."""


def strip_metadata(content: bytes) -> bytes:
    """Return a file that decodes to the same upright pixels. Stripping it again changes nothing.

    It keeps its format, except that a DICOM file becomes the JPEG inside it, or else a PNG.
    """
    if is_dicom(content):
        from segmentation.formats import dicom

        jpeg, profile = dicom.unwrap(content)
        if jpeg:
            return _jpeg(jpeg, b"", profile)
        return plain_png(read_picture(dicom.read_dicom(BytesIO(content))[0]).pixels, profile)
    with open_picture(BytesIO(content)) as image:
        return _STRIPPERS[str(image.format)](content, _essential_exif(image))


def plain_png(pixels: Pixels, profile: bytes | None) -> bytes:
    """Return a PNG that holds pixels, their colour profile if it is one for RGB, and nothing else."""
    file = BytesIO()
    is_rgb = profile and profile[16:20] == b"RGB "
    Image.fromarray(pixels).save(file, "PNG", compress_level=1, icc_profile=profile if is_rgb else None)
    return file.getvalue()


def _essential_exif(image: Image.Image) -> bytes:
    """Return EXIF, without its header, that says how to turn and colour the picture; nothing if no word is needed."""
    found, kept = image.getexif(), Image.Exif()
    if (orientation := exif_orientation(image)) != 1:
        kept[ExifTags.Base.Orientation] = orientation
    camera = found.get_ifd(ExifTags.IFD.Exif)
    if image.format == "JPEG" and camera.get(ExifTags.Base.ColorSpace) == UNCALIBRATED:
        wanted = (ExifTags.Base.ColorSpace, ExifTags.Base.Gamma)
        colour: dict[int, object] = {tag: camera[tag] for tag in wanted if tag in camera}
        if ExifTags.IFD.Interop in camera and found.get_ifd(ExifTags.IFD.Interop).get(1) == "R03":
            colour[ExifTags.IFD.Interop] = {ExifTags.Interop.InteropIndex: "R03"}
        kept[ExifTags.IFD.Exif] = colour
        for tag in found.keys() & {ExifTags.Base.WhitePoint, ExifTags.Base.PrimaryChromaticities}:
            kept[tag] = found[tag]
    return kept.tobytes().removeprefix(EXIF_HEADER) if kept else b""


_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # Those left out have no length, or are no marker.
_APP0, _APP1, _APP2, _APP14, _START_OF_SCAN, _END_OF_IMAGE = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA, 0xD9
_ICC_HEADER, _ICC_PART = b"ICC_PROFILE\0", 65519


def _jpeg(content: bytes, exif: bytes, profile: bytes | None = None) -> bytes:
    """What follows the first picture goes too: phones put further pictures and video there, with EXIF of their own."""

    def segment(code: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, code, len(body) + 2) + body

    jfif, kept, position = b"", [], 2
    if profile and _ICC_HEADER not in content:
        parts = [bytes(part) for part in batched(profile, _ICC_PART)]
        kept = [segment(_APP2, _ICC_HEADER + bytes([n, len(parts)]) + part) for n, part in enumerate(parts, 1)]
    while (marker := _JPEG_MARKER.search(content, position)) and (code := marker[0][1]) != _END_OF_IMAGE:
        position = marker.end() + max(2, int.from_bytes(content[marker.end() : marker.end() + 2]))
        body = content[marker.end() + 2 : position]
        if code == _START_OF_SCAN:
            following = _JPEG_MARKER.search(content, position)
            position = following.start() if following else len(content)
        if code == _APP0 and body.startswith(b"JFIF\0"):
            jfif = segment(code, body[:12] + b"\0\0")  # With a thumbnail of 0 × 0.
        elif code < _APP0 or (code, body[:5]) in {(_APP2, b"ICC_P"), (_APP14, b"Adobe")}:
            kept.append(content[marker.start() : position])
    return b"".join([b"\xff\xd8", jfif, segment(_APP1, EXIF_HEADER + exif) if exif else b"", *kept, b"\xff\xd9"])


_PNG_CHUNKS = b"IHDR PLTE IDAT tRNS gAMA cHRM sRGB iCCP sBIT cICP mDCV cLLI pHYs".split()


def _png(content: bytes, exif: bytes) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    kept, position = [], 8
    while (kind := content[position + 4 : position + 8]) not in (b"IEND", b""):
        start, position = position, position + 12 + int.from_bytes(content[position : position + 4])
        if kind in _PNG_CHUNKS:
            kept.append(content[start:position])
    return b"".join([content[:8], kept[0], chunk(b"eXIf", exif) if exif else b"", *kept[1:], chunk(b"IEND", b"")])


_WEBP_CHUNKS = (b"VP8X", b"ICCP", b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04


def _webp(content: bytes, exif: bytes) -> bytes:
    chunks, position = [], 12
    while position + 8 <= min(len(content), 8 + int.from_bytes(content[4:8], "little")):
        kind, size = struct.unpack_from("<4sI", content, position)
        body = content[position + 8 : position + 8 + size]
        position += 8 + size + size % 2
        if kind == b"VP8X":
            flags = body[0] & ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP) | (_WEBP_HAS_EXIF if exif else 0)
            body = bytes([flags]) + body[1:]
        if kind in _WEBP_CHUNKS:
            chunks.append((kind, body))
    if exif:
        chunks.append((b"EXIF", exif))
    packed = b"".join(struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2) for kind, body in chunks)
    return struct.pack("<4sI4s", b"RIFF", len(packed) + 4, b"WEBP") + packed


def _gif(content: bytes, exif: bytes) -> bytes:
    def palette_size(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    position = 13 + palette_size(content[10])
    kept = [content[:position]]
    while True:
        start, is_picture = position, content[position] == ord(",")
        if not is_picture and content[position] != ord("!"):
            position += 1
            continue
        position += 11 + palette_size(content[position + 9]) if is_picture else 2
        while content[position]:
            position += content[position] + 1
        position += 1
        if is_picture:
            return b"".join([*kept, content[start:position], b";"])
        if content.startswith((b"!\xf9", b"!\xff\x0bICCRGBG1012"), start):  # Transparency, and the colour profile.
            kept.append(content[start:position])


_TIFF_TAGS = frozenset(
    ExifTags.Base[name]
    for names in (
        "ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation FillOrder Orientation",
        "SamplesPerPixel RowsPerStrip PlanarConfiguration T4Options T6Options Predictor TileWidth TileLength",
        "ExtraSamples SampleFormat JPEGTables StripOffsets StripByteCounts TileOffsets TileByteCounts",
        "XResolution YResolution ResolutionUnit TransferFunction WhitePoint PrimaryChromaticities ColorMap InkSet",
        "YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite InterColorProfile",
    )
    for name in names.split()
)
_TIFF_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}
_TIFF_INTEGERS = {3: "H", 4: "I", 16: "Q"}
_TIFF_OLD_JPEG = 6


def _tiff(content: bytes, exif: bytes) -> bytes:
    """Copy the first page's strips or tiles, in their byte order, under a new directory."""
    order, tags = "<" if content[:2] == b"II" else ">", ExifTags.Base
    big = b"+" in content[2:4]
    counter, offset = ("Q", "Q") if big else ("H", "I")
    inline = struct.calcsize(offset)
    entry = struct.Struct(f"{order}HH{offset}{inline}s")
    (directory,) = struct.unpack_from(order + offset, content, inline)
    (entries,) = struct.unpack_from(order + counter, content, directory)
    first = directory + struct.calcsize(counter)
    fields = {}
    for tag, kind, count, value in entry.iter_unpack(content[first : first + entries * entry.size]):
        if tag in _TIFF_TAGS:
            size, (start,) = count * _TIFF_SIZES[kind], struct.unpack(order + offset, value)
            fields[tag] = kind, count, value[:size] if size <= inline else content[start : start + size]

    def integers(tag: int) -> tuple[int, ...]:
        kind, count, value = fields[tag]
        return struct.unpack(f"{order}{count}{_TIFF_INTEGERS[kind]}", value)

    if tags.Compression in fields and integers(tags.Compression) == (_TIFF_OLD_JPEG,):
        raise InputError("A TIFF with old-style JPEG compression cannot be parted from its metadata.")
    if exif:  # The turn may have stood in XMP alone.
        turn = Image.Exif()
        turn.load(exif)
        fields[tags.Orientation] = 3, 1, struct.pack(f"{order}H", turn[tags.Orientation])
    written = bytearray(content[:inline] + bytes(inline))

    def append(data: bytes) -> int:
        written.extend(bytes(len(written) % 2) + data)
        return len(written) - len(data)

    for starts, sizes in ((tags.StripOffsets, tags.StripByteCounts), (tags.TileOffsets, tags.TileByteCounts)):
        if starts in fields:
            pieces = zip(integers(starts), integers(sizes), strict=True)
            moved = [append(content[start : start + size]) for start, size in pieces]
            fields[starts] = 16 if big else 4, len(moved), struct.pack(f"{order}{len(moved)}{offset}", *moved)
    table = [
        entry.pack(tag, kind, count, value if len(value) <= inline else struct.pack(order + offset, append(value)))
        for tag, (kind, count, value) in sorted(fields.items())
    ]
    directory = append(b"".join([struct.pack(order + counter, len(table)), *table, bytes(inline)]))
    struct.pack_into(order + offset, written, inline, directory)
    return bytes(written)


_HEIF_PICTURES = (b"hvc1", b"av01", b"avc1", b"vvc1", b"jpeg", b"j2k1", b"unci", b"grid", b"iovl", b"iden", b"tmap")
_HEIF_STRUCTURE = b"ftyp meta mdat hdlr dinf pitm iinf iref iprp ipco ipma iloc idat grpl".split()
_HEIF_PROPERTIES = (
    b"hvcC lhvC av1C avcC vvcC jpgC j2kH uncC cmpd ispe pixi pasp colr clli mdcv amve irot imir clap auxC rloc lsel"
).split()


def _heif(content: bytes, exif: bytes) -> bytes:
    """Blank everything but the pictures where it lies, so that every offset in the file still holds."""
    written, boxes = bytearray(len(content)), {}

    def copy(start: int, end: int) -> None:
        written[start:end] = content[start:end]

    def copy_boxes(start: int, end: int) -> None:
        for kind, head, body, tail in _boxes(content, start, end):
            boxes[kind] = body, tail
            copy(head, body)
            if kind in (b"meta", b"iprp", b"ipco"):
                copy_boxes(body + 4 * (kind == b"meta"), tail)
            elif kind not in _HEIF_STRUCTURE + _HEIF_PROPERTIES:
                written[head + 4 : head + 8] = b"free"
            elif kind not in (b"mdat", b"idat"):
                copy(body, tail)

    copy_boxes(0, len(content))
    start, end = boxes[b"iinf"]
    extents = dict(_heif_extents(content, boxes[b"iloc"][0], boxes.get(b"idat", (0, 0))[0]))
    for _, _, body, tail in _boxes(content, start + (8 if content[start] else 6), end):
        at_kind = body + (8 if content[body] == 2 else 10)
        kind, places = content[at_kind : at_kind + 4], extents.get(int.from_bytes(content[body + 4 : at_kind - 2]), [])
        written[at_kind + 4 : tail] = bytes(tail - at_kind - 4)  # Its name.
        if kind in _HEIF_PICTURES:
            for place in places:
                copy(*place)
        elif kind == b"Exif" and exif and len(places) == 1 and places[0][1] - places[0][0] >= len(exif) + 4:
            written[places[0][0] + 4 : places[0][0] + 4 + len(exif)] = exif  # After its own offset, which is 0.
        else:
            written[at_kind : at_kind + 4] = b"free"
    return bytes(written)


def _boxes(content: bytes, start: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Give each box's kind, and where it starts, where its body starts and where it ends."""
    while start + 8 <= end:
        size, kind = struct.unpack_from(">I4s", content, start)
        body = start + (16 if size == 1 else 8)
        size = int.from_bytes(content[start + 8 : body]) if size == 1 else size or end - start
        if not body <= start + size <= end:
            return
        yield kind, start, body, start + size
        start += size


def _heif_extents(content: bytes, iloc: int, idat: int) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """Give each item's number, with the start and end of each stretch of the file that holds its data."""
    file = BytesIO(content)
    file.seek(iloc + 6)

    def take(size: int) -> int:
        return int.from_bytes(file.read(size))

    version = content[iloc]
    offset_size, length_size = divmod(content[iloc + 4], 16)
    base_size, index_size = divmod(content[iloc + 5], 16)
    number_size = 4 if version == 2 else 2
    for _ in range(take(number_size)):
        number, in_idat = take(number_size), version and take(2) & 15 == 1
        take(2)  # Which file holds the data: this one, since no decoder follows a reference to another.
        base, places = take(base_size) + (idat if in_idat else 0), []
        for _ in range(take(2)):
            take(index_size if version else 0)
            start, length = base + take(offset_size), take(length_size)
            places.append((start, start + length if length else len(content)))
        yield number, places


_STRIPPERS: dict[str, Callable[[bytes, bytes], bytes]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
    "GIF": _gif,
    "TIFF": _tiff,
    "HEIF": _heif,
    "BMP": lambda content, exif: content,  # It has no place for any.
}
