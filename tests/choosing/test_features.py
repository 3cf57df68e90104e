import cv2
import numpy as np
import pytest
from skimage import data

from ellipselex.choosing.features.attributes import attributes
from ellipselex.choosing.features.classical import image_features, region_properties

PHOTO = cv2.resize(data.astronaut(), (192, 192), interpolation=cv2.INTER_AREA)
MIDDLE = np.pad(np.ones((96, 96), dtype=bool), 48)


def test_attributes_follow_what_was_done_to_the_photograph():
    def changed(background):
        return attributes(np.where(MIDDLE[..., None], PHOTO, background).astype(np.uint8), MIDDLE)

    plain, soft = changed(PHOTO), changed(cv2.GaussianBlur(PHOTO, (0, 0), 3))
    assert soft["sharp background"] < plain["sharp background"] / 2
    assert soft["sharp object"] == pytest.approx(plain["sharp object"], rel=0.1)
    assert changed((255, 255, 255))["backlight"] > 0.5 and changed((255, 255, 255))["overexposed"] > 0.7
    assert changed((60, 140, 50))["green background"] == 1 and changed((0, 0, 0))["dark background"] == 1
    assert changed((140, 190, 240))["sky background"] > 0.5 > plain["sky background"]
    assert attributes(PHOTO // 3, MIDDLE)["exposure"] < plain["exposure"] / 2


def test_texture_features_tell_the_stripes_direction():
    stripes = np.tile(np.repeat([0, 255] * 16, 4)[:, None, None], (1, 128, 3)).astype(np.uint8)
    across, down = image_features(stripes), image_features(stripes.swapaxes(0, 1).copy())
    assert (across["gabor"][:32].argmax() % 8, down["gabor"][:32].argmax() % 8) == (4, 0)
    assert (across["fft"][8:].argmax(), down["fft"][8:].argmax()) == (4, 0)
    assert (across["wavelet"].argmax(), down["wavelet"].argmax()) == (6, 7)


@pytest.mark.parametrize("shape", [(1, 1), (1, 192), (192, 2), (40, 30)])
@pytest.mark.parametrize("is_object", [False, True])
def test_any_image_gives_finite_features_of_one_length(shape, is_object):
    def vector(image, objects):
        return np.hstack(
            [*image_features(image).values(), region_properties(objects), *attributes(image, objects).values()]
        )

    found = vector(np.zeros((*shape, 3), dtype=np.uint8), np.full(shape, is_object))
    assert np.isfinite(found).all() and found.shape == vector(PHOTO, MIDDLE).shape
