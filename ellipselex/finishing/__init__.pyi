from .matting import Matte as Matte
from .matting import matte as matte
from .outline import true_outline as true_outline
