from ellipselex.classical.pixels import blurred as blurred
from ellipselex.classical.pixels import lab as lab
