from .picking.picker import Picker as Picker
from .picking.picker import pick as pick
from .picking.result import Picked as Picked
