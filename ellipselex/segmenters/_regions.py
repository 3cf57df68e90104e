from ellipselex.classical.regions import means as means
from ellipselex.classical.regions import superpixels as superpixels
