"""Layers that the shipped U-Nets share."""

from torch import Tensor, nn
from torch.nn import functional


def layer(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))


def enlarged(values: Tensor, factor: int) -> Tensor:
    return functional.interpolate(values, scale_factor=factor, mode="bilinear")
