from . import baselines as baselines
from . import metrics as metrics
from . import synth as synth
from .data.images import read_image as read_image
from .data.images import write_image as write_image
from .enhancement import enhance as enhance
from .estimation import estimate_noise as estimate_noise
from .estimation import estimate_noise_curve as estimate_noise_curve
from .support.errors import UserError as UserError

__version__: str
