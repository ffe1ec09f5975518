import io
import subprocess

import pytest
from reportlab.platypus import SimpleDocTemplate

from lesionweb.reports.formats.typesetting import paragraph
from segmentation.reports import fonts

NAME = "Müller 皮肤 ほくろ 피부 <b>"


@pytest.mark.parametrize("installed", [True, False])
def test_cjk_names_stay_in_a_pdf_with_or_without_a_font_on_the_machine(installed, monkeypatch):
    if not installed:
        monkeypatch.setattr(fonts, "cjk_fonts", tuple)
    elif not fonts.cjk_fonts():
        pytest.skip("no CJK font; install fonts-noto-cjk")
    SimpleDocTemplate(file := io.BytesIO()).build([paragraph(NAME)])
    assert subprocess.check_output(["pdftotext", "-", "-"], input=file.getvalue()).decode().split() == NAME.split()
    assert (b"STSong" in file.getvalue()) != installed
