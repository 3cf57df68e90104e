import json
import unicodedata

import pytest

from ellipselex import EllipselexError
from ellipselex.labels import COCO_LABELS, read_labels

LABELS = ["café", "hot dog", "Straße", "写真", "1"]
TEXT = "\n".join(LABELS)
COCO = json.dumps({"categories": [{"id": 1, "name": name} for name in [*LABELS[:4], 1, "CAFÉ "]]}, ensure_ascii=False)


def test_coco_has_80_labels():
    assert (len(set(COCO_LABELS)), COCO_LABELS[0], COCO_LABELS[41], COCO_LABELS[79]) == (
        80,
        "person",
        "cup",
        "toothbrush",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n") + "\r\n\r\n",
        TEXT.replace("\n", "\r"),
        "\n \n" + TEXT.replace("\n", " \t\n\n ").replace("t d", "t\xa0d"),
        unicodedata.normalize("NFD", TEXT),
        TEXT + "\nCAFÉ\nSTRASSE\n\ufeffHot Dog",
        "__ignore__\n_background_\n" + TEXT,
        "\r\n" + COCO,
    ],
    ids=["CR LF", "CR", "spaces", "decomposed", "duplicates", "LabelMe", "COCO"],
)
def test_a_list_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "labels").write_bytes(text.encode(encoding))
    assert read_labels(tmp_path / "labels") == LABELS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat\ncafé\n".encode("cp1252"), "line 2 .* UTF-8"),
        (b"PK\x03\x04", "line 1 .* UTF-8"),
        (rb"{\rtf1\ansi cat}", "UTF-8"),
        (b" \r\n", "no labels"),
        (b'{"images": []}', "no list of categories"),
        (b'{"categories": [', "not valid JSON"),
        (b"a\n" * 6_000_000, "limit is 10 MB"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_list_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(EllipselexError, match=message):
        read_labels(tmp_path / "labels.txt")
