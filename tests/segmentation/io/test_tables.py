import contextlib
import io
import random

import pytest
from openpyxl import Workbook

from segmentation import InputError
from segmentation.io.tables import read_table

CLEAN = 'image_id,dx,age,site\n007,mel,55.0,Rücken\n010,nv,,"arm, left"\n'
EXPECTED = {
    "007": {"diagnosis": "melanoma", "class": "malignant", "age": "55", "site": "Rücken"},
    "010": {"diagnosis": "nevus", "class": "benign", "site": "arm, left"},
}


def read(data):
    return {record.case: record.attributes for record in read_table(data.encode() if isinstance(data, str) else data)}


def workbook(rows, name_format="General"):
    book = Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    for cell in sheet["A"]:
        cell.number_format = name_format
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows": CLEAN.encode("cp1252"),
    "Excel's Unicode text": "image_id\tdx\tage\tsite\n007\tmel\t55\tRücken\n010\tnv\t\tarm, left\n".encode("utf-16"),
    "semicolons": "sep=;\nImage ID;DX;Age;Site\n007;MEL;55,0;Rücken\n010;NV;;arm, left\n",
    "title and empty rows": "Photos, by site\n\n,,,\n" + CLEAN.replace("\n", "\n\n") + "Exported in May\n",
    "workbook": workbook(
        [["Title"], [], ["image_id", "dx", "age", "site"], [7, "mel", 55, "Rücken"], [10, "nv", None, "arm, left"]],
        "000",
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_table_reads_the_same_however_it_was_saved(variant):
    assert read(VARIANTS[variant]) == EXPECTED


def diagnoses(data):
    return [(values.get("diagnosis"), values.get("class")) for values in read(data).values()]


def test_isic_2017_marks_a_nevus_by_two_zeros():
    assert diagnoses("image_id,melanoma,seborrheic_keratosis\na,0.0,0.0\nb,1.0,0.0\nc,0.0,1.0\n") == [
        *(("nevus", "benign"), ("melanoma", "malignant"), ("seborrheic keratosis", "benign"))
    ]


def test_isic_2018_columns_become_a_diagnosis_with_a_class_where_it_is_known():
    table = "image,MEL,NV,BCC,AKIEC\na,0,0,1,0\nb,0,0,0,1\n"
    assert read(table) == {
        "a": {"diagnosis": "basal cell carcinoma", "class": "malignant"},
        "b": {"diagnosis": "actinic keratosis"},
    }


def test_ham10000_rows_are_named_by_image_not_lesion():
    assert read("lesion_id,image_id,dx\nHAM_1,ISIC_2,bkl\n") == {
        "ISIC_2": {"lesion_id": "HAM_1", "diagnosis": "benign keratosis", "class": "benign"}
    }


def test_ph2_workbook_and_text_table_agree():
    sheet = [
        [None, None, "Legends"],
        [None, "Asymmetry", 0, "Symmetric"],
        [None, None, "Clinical Diagnosis"],
        ["Image Name", "Histological Diagnosis", "Common Nevus", "Atypical Nevus", "Melanoma", "Asymmetry\n(0/1/2)"],
        ["IMD001", None, None, "X", None, 1],
        ["IMD002", "Lentigo Maligna", None, None, "X", 2],
    ]
    text = (
        "||   Name || Histological Diagnosis || Clinical Diagnosis || Asymmetry | Streaks ||\n"
        "|| IMD001 ||                        ||                  1 ||         1 |         ||\n"
        "|| IMD002 ||        Lentigo Maligna ||                  2 ||         2 |         ||\n"
        "\n\nLegends for Clinical Diagnosis:\n\t0 - Common Nevus;\n\t1 - Atypical Nevus;\n\t2 - Melanoma.\n"
    )
    assert read(workbook(sheet)) == read(text)
    assert diagnoses(text) == [("atypical nevus", "benign"), ("melanoma", "malignant")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("ISIC_1,benign\nISIC_2,malignant\n", "No header row"),
        ("image,age,Age\na,1,2\n", "two columns called 'age'"),
        ("image,site\na,arm, left\n", "Line 2 has more cells"),
        ('image,site\na,"arm\nb,leg\nc,back\n', "quotation mark"),
        (b"\xd0\xcf\x11\xe0 old", "save it as .xlsx"),
        (VARIANTS["workbook"][:500], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("data", [CLEAN.encode(), VARIANTS["workbook"]], ids=["csv", "xlsx"])
def test_fuzzed_table_gives_text_or_a_refusal(data):
    chance = random.Random(2)
    for _ in range(150):
        damaged = bytearray(data)
        for _ in range(chance.randint(1, 4)):
            damaged[chance.randrange(len(data))] = chance.choice(b'\0\n\r",;|\xff\xfe a')
        with contextlib.suppress(InputError):
            assert all(
                "\0" not in text for values in read(bytes(damaged)).values() for text in (*values, *values.values())
            )


@pytest.mark.parametrize(("name", "encoding"), [("冬拜挂蔼", "utf-8"), ("冬拜挂蔼", "utf-16"), ("é", "cp1252")])
def test_text_is_not_garbled(name, encoding):
    table = f"image_id,dx,age,site,seen\n007,mel,45,Rücken,2021-03-14\n{name},nv,60,arm,2020-11-02\n"
    first, second = read_table(table.encode(encoding))
    assert (first.attributes["site"], second.case) == ("Rücken", name)


def test_one_odd_mark_does_not_silently_cost_every_row_its_diagnosis():
    table = "image,MEL,NV\na,1.0e+00,0\nb,{},0\nc,0,1\n"
    found = read_table(table.format("NaN").encode())
    assert [record.attributes.get("diagnosis") for record in found] == ["melanoma", None, "nevus"]
    with pytest.raises(InputError, match="Line 3 has '#DIV/0!' under 'mel'"):
        read_table(table.format("#DIV/0!").encode())
