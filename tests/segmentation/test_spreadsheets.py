import numpy as np
import pytest

from segmentation.spreadsheets import csv_bytes


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_text_that_a_spreadsheet_would_run_stays_text(text):
    assert csv_bytes([text], [[text]]).decode() == f"'{text}\r\n" * 2


def test_numbers_stay_numbers_and_missing_values_are_empty():
    assert csv_bytes("abcd", [[-0.5, np.float64(0.1), None, np.nan]]) == b"a,b,c,d\r\n-0.5,0.1,,\r\n"


def test_text_beyond_ascii_is_marked_as_utf8_for_excel():
    assert csv_bytes(["name"], [["Müller, 皮肤"]]) == '\ufeffname\r\n"Müller, 皮肤"\r\n'.encode()
