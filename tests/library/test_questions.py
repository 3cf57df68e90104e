import numpy as np
import pytest

from ellipselex import EllipselexError, Log, Question, Scene


def test_every_kind_of_question_survives_the_log(toys):
    scene, (first, second, *_) = Scene(toys[0]), toys[1].values()
    view = (0, 0, *scene.shape)
    questions = [
        Question("objects", view, objects=[(first, "disc"), (second, "other")]),
        Question("missing", view, mask=first, area=second),
        Question("extra", view, mask=first, area=first),
        Question("better", view, mask=first, proposed=first | second),
        Question("better", view, mask=first, proposed=first & second),
    ]
    log = scene.select("ellipse-low", refine=None).log
    log.events += questions
    read = Log.loads(log.dumps()).events
    assert read == questions and read[3] != read[4]
    assert read[0].objects[1][1] == "other" and np.array_equal(read[0].objects[1][0], second)
    assert np.array_equal(read[3].mask, first) and np.array_equal(read[3].proposed, first | second)


@pytest.mark.parametrize(("kind", "field"), [("objects", "objects"), ("missing", "area"), ("better", "proposed")])
def test_a_question_without_its_field_is_refused(kind, field):
    with pytest.raises(EllipselexError, match=f"needs `{field}`"):
        Question(kind, (0, 0, 4, 4), mask=np.ones((4, 4), bool))
