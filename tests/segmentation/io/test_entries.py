import io
import os
import random
import struct
import tarfile
import zipfile
import zlib

import pytest

from segmentation import InputError
from segmentation.io.entries import open_entries
from tests.made_up import tarred, write, zipped

FILES = {"a/1.txt": b"one" * 3000, "a/2.txt": b"two", "ü.txt": b""}


def contents(*paths):
    """Map each path to its bytes, or to the reason why it cannot be read."""
    found = {}
    with open_entries(paths) as entries:
        for entry in reversed(list(entries)):  # Backwards, which a compressed tar finds hardest.
            try:
                found[entry.path] = entry.read()
            except InputError as error:
                found[entry.path] = str(error)
    return found


def of_archive(tmp_path, name, data):
    return contents(write(tmp_path, {name: data}) / name)


def raw_zip(name, method, packed, content, declared=None, copies=1):
    fields = struct.pack(
        "<HHHHHIIIHH", 21, 0, method, 0, 33, zlib.crc32(content), len(packed), declared or len(content), len(name), 0
    )
    local = b"PK\3\4" + fields + name + packed
    directory = (b"PK\1\2\x15\0" + fields + bytes(14) + name) * copies
    return local + directory + struct.pack("<4s4HIIH", b"PK\5\6", 0, 0, copies, copies, len(directory), len(local), 0)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("x.zip", zipped(FILES)),
        ("x.ZIP", zipped(FILES, zipfile.ZIP_BZIP2)),
        ("x.zip", zipped({name.replace("/", "\\"): data for name, data in FILES.items()})),
        ("x.tar", tarred({f"./{name}": data for name, data in FILES.items()})),
        ("x.tar.gz", tarred(FILES, "gz")),
        ("x.tar.xz", tarred(FILES, "xz")),
        ("x.zip", zipped(FILES, zipfile.ZIP_ZSTANDARD)),
    ],
    ids=["zip", "bzip2", "backslashes", "tar", "gz", "xz", "zstandard"],
)
def test_archive_lists_like_a_folder(tmp_path, name, data):
    assert of_archive(tmp_path, name, data) == {f"{name}/{path}": content for path, content in FILES.items()}


def test_deflate64_zip_opens(tmp_path):
    # A fixed block: "a", then length code 285 with 16 extra bits (3 + 997), which plain Deflate reads otherwise.
    bits = "1" + "10" + "10010001" + "11000101" + f"{997:016b}"[::-1] + "00000" + "0000000"
    packed = int(bits[::-1], 2).to_bytes(6, "little")
    assert of_archive(tmp_path, "w.zip", raw_zip(b"a.txt", 9, packed, b"a" * 1001)) == {"w.zip/a.txt": b"a" * 1001}


def test_utf8_name_without_its_flag_is_read(tmp_path):
    assert of_archive(tmp_path, "m.zip", raw_zip("épaule.txt".encode(), 0, b"a", b"a")) == {"m.zip/épaule.txt": b"a"}


def test_tar_header_of_absurd_size_is_not_read(tmp_path):
    info = tarfile.TarInfo("name")
    info.type, info.size = tarfile.GNUTYPE_LONGNAME, 1 << 30
    assert "absurd size" in of_archive(tmp_path, "x.tar", info.tobuf(tarfile.GNU_FORMAT) + bytes(1024))["x.tar"]


def test_roots_keep_the_folders_that_carry_meaning_or_tell_them_apart(tmp_path):
    write(tmp_path, {"test/masks/1.png": b"1", "north/pics/1.png": b"2", "south/pics/1.png": b"3"})
    found = contents(tmp_path / "test/masks", tmp_path / "north/pics", tmp_path / "south/pics")
    assert found == {"test/masks/1.png": b"1", "north/pics/1.png": b"2", "south/pics/1.png": b"3"}


def test_link_loop_and_pipe_do_not_hang(tmp_path):
    folder = write(tmp_path / "f", {"1.txt": b"1"})
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.png")
    assert contents(folder) == {"f/1.txt": b"1", "f/pipe.png": "This is not a regular file."}


@pytest.mark.parametrize(
    ("pack", "name", "content", "cause"),
    [
        (zipped, "../x.png", b"x", "points outside"),
        (zipped, "/x.png", b"x", "points outside"),
        (tarred, "../x.png", b"x", "points outside"),
        (tarred, "x.png", "good.txt", "is a link"),
        (zipped, "inner.zip", zipped(FILES), "archive inside an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_entry_is_refused_and_its_neighbour_kept(tmp_path, pack, name, content, cause):
    archive = "x.zip" if pack is zipped else "x.tar"
    found = of_archive(tmp_path, archive, pack({name: content, "good.txt": b"good"}))
    assert cause in found[f"{archive}/{name}"]
    assert found[f"{archive}/good.txt"] == b"good"


def declaring_tar(size):
    info = tarfile.TarInfo("big.png")
    info.size = size
    return info.tobuf(tarfile.GNU_FORMAT) + bytes(1024)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("x.zip", zipped(FILES)[:-40], "damaged or incomplete"),
        ("x.zip", b"<html>", "damaged or incomplete"),
        ("x.tar", tarred(FILES)[:10_000], "damaged or incomplete"),
        ("x.tgz", tarred(FILES, "gz")[:-20], "damaged or incomplete"),
        ("x.rar", b"Rar!\x1a\x07\0", "RAR archives cannot be opened here: unpack it first"),
        ("x.zip", zipped({}), "empty"),
        ("x.zip", raw_zip(b"a.png", 8, b"\3\0", b"", declared=4_000_000_000, copies=40), "limit of 100 GB"),
        ("x.zip", raw_zip(b"a.png", 0, bytes(100), bytes(100), copies=40), "zip bomb"),
        ("x.zip", raw_zip(b"a.png", 8, b"\3\0", b"", declared=10**9), "limit of 256 MB"),
        ("x.tar", declaring_tar(200 << 30), "limit of 100 GB"),
        ("x.tgz", zlib.compress(declaring_tar(50 << 30), wbits=31), "limit of 256 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_archive_is_refused_with_its_cause(tmp_path, name, data, cause):
    (reason,) = of_archive(tmp_path, name, data).values()
    assert cause in reason


@pytest.mark.parametrize(("name", "pack"), [("x.zip", zipped), ("x.tar", tarred)])
def test_too_many_entries_are_refused(tmp_path, monkeypatch, name, pack):
    monkeypatch.setenv("LESIONWEB_MAX_ARCHIVE_ENTRIES", "2")
    assert "too many entries: the limit is 2" in of_archive(tmp_path, name, pack(FILES))[name]


def test_entry_that_understates_its_size_is_not_unpacked(tmp_path):
    packed = zlib.compress(bytes(10**7), wbits=-15)
    for method in (8, 9):
        (reason,) = of_archive(tmp_path, "x.zip", raw_zip(b"a.png", method, packed, b"ten bytes.")).values()
        assert "damaged" in reason


def test_password_is_named(tmp_path):
    data = bytearray(zipped({"a.png": b"x"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert "password" in of_archive(tmp_path, "x.zip", bytes(data))["x.zip/a.png"]


@pytest.mark.parametrize(
    ("name", "data"), [("x.zip", zipped(FILES)), ("x.tgz", tarred(FILES, "gz"))], ids=["zip", "tgz"]
)
def test_fuzzed_archive_gives_true_contents_or_a_refusal(tmp_path, name, data):
    rng = random.Random(1)
    for _ in range(300):
        damaged = io.BytesIO(data)
        for _ in range(rng.randint(1, 3)):
            damaged.seek(rng.randrange(len(data)))
            damaged.write(rng.randbytes(rng.randint(1, 4)))
        for path, result in of_archive(tmp_path, name, damaged.getvalue()).items():
            assert result in FILES.values() or result.endswith("."), path
