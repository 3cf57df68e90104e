import base64
import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import ellipselex_simulate as lab
from ellipselex import EllipselexError
from ellipselex_simulate.simulation.poster import beside_poster

NAMES = ['<script>alert("x")</script>', "=1+1", r"$\bad{$ 猫, 狗"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_report_is_self_contained_and_names_stay_text(coco, tmp_path):
    categories = [{"id": number, "name": name} for number, name in enumerate(NAMES)]
    dataset = lab.load_dataset(
        coco([*({"category_id": number} for number in range(3)), {"iscrowd": 1}], categories=categories)
    )
    results = lab.simulate(
        dataset, lab.grid(["ellipse-low", "ellipse-high"], channels=[0.1]), workers=0, out=tmp_path / "out"
    )
    page = Page(lab.write_report(results, dataset, names={"ellipse-low": NAMES[2]}))

    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert set(NAMES) <= set(page.texts)
    embedded = {base64.b64decode(fields["src"].split(",")[1]) for tag, fields in page.tags if tag == "img"}
    assert embedded == {path.read_bytes() for path in results.folder.glob("*.png")}
    assert all((results.folder / fields["href"]).is_file() for tag, fields in page.tags if tag == "a")
    svg = (results.folder / "f1-by-answers.svg").read_text("utf-8")
    assert NAMES[2] in ElementTree.fromstring(svg).itertext() and "#0072b2" in svg
    pdfs = [path.read_bytes() for path in results.folder.glob("*.pdf")]
    assert len(pdfs) == len(embedded) and all(pdf.startswith(b"%PDF") and b"/Type3" not in pdf for pdf in pdfs)
    assert "crowd (1)" in "".join(page.texts)
    rows = read_csv(results.folder / "rows.csv")[::2]
    assert [row["category"] for row in rows] == [NAMES[0], "'=1+1", NAMES[2]]
    mean = np.mean([float(row["f1_30"]) for row in rows])
    assert {"0.462", f"{mean:.3f} ({mean - 0.4616:+.3f})"} <= set(page.texts)
    assert float(read_csv(results.folder / "f1-by-answers.csv")[29]["f1"]) == pytest.approx(mean, abs=1e-5)
    with pytest.raises(EllipselexError, match="other data"):
        lab.write_report(results, dataset.sample(1))


def test_answers_needed_count_the_objects_that_never_get_there(shapes):
    rows = lab.simulate(shapes.sample(4), [lab.Condition("ellipse-low")], answers=3, workers=0).rows
    for row, scores in zip(rows, ([0.9, 0.1, 0.9], [0, 0.6, 0.6], [0, 0, 0.7], [0, 0, 0]), strict=True):
        row.f1 = scores
    summary = lab.Summary(rows, [1, 2, 3])
    assert [summary.mean_reaches(level) for level in (0.5, 0.7)] == [3, None]
    assert [summary.objects_reach(level) for level in (0.5, 0.7, 0.8)] == [(0.75, 2), (0.5, 3), (0.25, None)]


def test_only_the_posters_protocol_stands_beside_the_poster(shapes):
    conditions = lab.grid(["ellipse-low"], people=["exact", "imprecise"], channels=[0.05, 0.2], told=["true", 0.1])
    results = lab.simulate(shapes.sample(1), conditions, score_at=[10, 25], workers=0)
    assert [cell[:4] for cell in beside_poster(lab.summarise(results))] == [("ellipse-low", 0.05, 10, 0.172)]
