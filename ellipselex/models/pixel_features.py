"""Colour, edge and texture features of each pixel. Trained forests and SVMs rely on them staying as they are."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Image

_SCALES = 5  # blurs of about 1, 2, 4, 8 and 16 pixels
FEATURES = 3 + 8 * _SCALES


def pixel_features(image: Image) -> Array:
    """(H, W, 43): the CIELAB colour, and eight features at each scale."""
    level = colours = cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    usual = np.median(colours[::4, ::4], axis=(0, 1))
    features = np.empty((*image.shape[:2], FEATURES), np.float32)
    features[..., :3] = colours
    detail = np.abs(colours[..., 0] - cv2.GaussianBlur(colours[..., 0], (0, 0), 1))
    for scale in range(_SCALES):
        smooth = cv2.GaussianBlur(level, (0, 0), 1)
        down, across = cv2.Sobel(smooth, cv2.CV_32F, 0, 1), cv2.Sobel(smooth, cv2.CV_32F, 1, 0)
        edges = np.sqrt((down**2 + across**2).sum(2))
        yy, xy, xx = (cv2.Sobel(smooth[..., 0], cv2.CV_32F, order, 2 - order) for order in range(3))
        spread = np.hypot(xx - yy, 2 * xy)
        ridges = [np.arcsinh(xx + yy + sign * spread) for sign in (1, -1)]  # the Hessian's eigenvalues
        roughness = cv2.GaussianBlur(detail, (0, 0), 1.5)
        unusual = np.sqrt(((smooth - usual) ** 2).sum(2))
        found = np.dstack([smooth, np.log1p(edges), *ridges, np.log1p(4 * roughness), unusual])
        features[..., 3 + 8 * scale : 11 + 8 * scale] = cv2.resize(found, image.shape[1::-1])
        half = (level.shape[1] + 1) // 2, (level.shape[0] + 1) // 2
        level, detail = (cv2.resize(each, half, interpolation=cv2.INTER_AREA) for each in (level, detail))
    return features
