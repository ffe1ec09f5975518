import contextlib
import io
import random

import pytest
from openpyxl import Workbook

from segmentation import InputError
from segmentation.io.questions import Question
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
    rng = random.Random(2)
    for _ in range(150):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            damaged[rng.randrange(len(data))] = rng.choice(b'\0\n\r",;|\xff\xfe a')
        with contextlib.suppress(InputError):
            assert all(
                "\0" not in text for values in read(bytes(damaged)).values() for text in (*values, *values.values())
            )


@pytest.mark.parametrize(("name", "encoding"), [("冬拜挂蔼", "utf-8"), ("冬拜挂蔼", "utf-16")])
def test_text_is_not_garbled(name, encoding):
    table = f"image_id,dx,age,site,seen\n007,mel,45,Rücken,2021-03-14\n{name},nv,60,arm,2020-11-02\n"
    first, second = read_table(table.encode(encoding))
    assert (first.attributes["site"], second.case) == ("Rücken", name)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Rücken", "cp1252"), ("спина", "cp1251"), ("łokieć", "cp1250"), ("背中", "cp932"), ("背部", "gbk")],
)
def test_table_that_is_not_unicode_is_a_question_that_shows_its_text(text, encoding):
    data = f"image_id,site\na,{text}\n".encode(encoding)
    with pytest.raises(Question, match=f"{encoding}: {text}"):
        read(data)
    assert next(read_table(data, encoding)).attributes == {"site": text}
    assert next(read_table(f"image_id,site\na,{text}\n".encode(), encoding)).attributes == {"site": text}


def test_a_column_has_one_decimal_mark():
    assert read("image;depth;count\na;1,25;1,250\nb;0,125;12\nc;1,250;7\n") == {
        "a": {"depth": "1.25", "count": "1,250"},
        "b": {"depth": "0.125", "count": "12"},
        "c": {"depth": "1.250", "count": "7"},
    }


def test_merged_cells_fill_their_rows_and_hidden_sheets_are_left_out():
    book = Workbook()
    for row in (["image", "age", "patient"], ["a", 4, "Ann"], ["b", 5], ["c", 6]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    draft = book.create_sheet()
    draft.sheet_state = "hidden"
    for row in (["image", "age"], ["d", 7]):
        draft.append(row)
    book.save(buffer := io.BytesIO())
    assert {case: row.get("patient") for case, row in read(buffer.getvalue()).items()} == {
        "a": "Ann",
        "b": "Ann",
        "c": None,
    }


@pytest.mark.parametrize(
    ("term", "diagnosis"),
    [
        *(
            (term, "melanoma")
            for term in ("Melanoma Invasive", "Melanoma in situ", "Melanoma, NOS", "Melanoma metastasis")
        ),
        ("Squamous cell carcinoma, Invasive", "squamous cell carcinoma"),
        ("Nevus, Spitz", "nevus"),
    ],
)
def test_isic_archives_terms_count_as_their_diagnosis_and_are_kept(term, diagnosis):
    row = read(f'isic_id,diagnosis_3\na,"{term}"\n')["a"]
    assert (row["diagnosis"], row["diagnosis_3"]) == (diagnosis, term)


def test_one_odd_mark_does_not_silently_cost_every_row_its_diagnosis():
    table = "image,MEL,NV\na,1.0e+00,0\nb,{},0\nc,0,1\n"
    found = list(read_table(table.format("NaN").encode()))
    assert [record.attributes.get("diagnosis") for record in found] == ["melanoma", None, "nevus"]
    with pytest.raises(InputError, match="Line 3 has '#DIV/0!' under 'mel'"):
        read(table.format("#DIV/0!"))
