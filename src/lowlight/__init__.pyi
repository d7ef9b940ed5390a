from . import baselines as baselines
from . import metrics as metrics
from . import synth as synth
from .bench.llie.benchmark import benchmark as benchmark
from .data.images import read_image as read_image
from .data.images import write_image as write_image
from .datasets import load_dataset as load_dataset
from .enhancement import enhance as enhance
from .estimation import estimate_noise as estimate_noise
from .estimation import estimate_noise_curve as estimate_noise_curve
from .models.recipes import train as train
from .support.errors import UserError as UserError

__version__: str
