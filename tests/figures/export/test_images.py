"""The size, fonts and metadata of images."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from figure_helpers import ADCB
from matplotlib.figure import Figure
from PIL import Image

from tstar.algorithms import LLPT
from tstar.figures import curve, save_figure


def test_images_have_the_columns_width_embedded_fonts_and_provenance(tie_curve, tmp_path):
    pdf, svg, png = (tmp_path / f"curve.{kind}" for kind in ("pdf", "svg", "png"))
    tie_curve.save(pdf, svg, png)
    provenance = tie_curve.provenance.text()
    assert b"/FontFile2" in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf.read_bytes())[1]) == pytest.approx(3.3 * 72)
    assert tie_curve.provenance.model_name.encode() in pdf.read_bytes()
    root = ElementTree.parse(svg).getroot()
    assert root.find(".//{*}description").text == provenance and root.find(".//{*}text") is None
    with Image.open(png) as image:
        assert image.width == 990 and image.text["Description"] == provenance


def test_nothing_is_cut_off_at_an_images_edge(tmp_path):
    rules = {f"A rule with a name that is {'very ' * size}long": LLPT() for size in (1, 5, 20)}
    result = curve(ADCB, delta=[0.1, 1e-9], rules=rules, runs=3, bounds=["lower", "asymptotic"])
    result.save(tmp_path / "long.png", dpi=100)
    with Image.open(tmp_path / "long.png") as image:
        is_drawn = np.asarray(image.convert("L")) < 255
    assert is_drawn[:12].any() and not (is_drawn[[0, -1]].any() or is_drawn[:, [0, -1]].any())


def test_a_users_figure_is_saved_without_type_3(tie_curve, tmp_path):
    figure = Figure()
    tie_curve.plot(figure.add_subplot())
    save_figure(figure, tmp_path / "figure.pdf", results=[tie_curve])
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
