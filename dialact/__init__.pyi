from . import datasets as datasets
from . import plots as plots
from .comparing import compare as compare
from .contrast import Contrast as Contrast
from .corpus import Corpus as Corpus
from .estimator import DialogueActs as DialogueActs
from .features import Features as Features
from .fitting import fit as fit
from .models.errors import InputError as InputError
from .pipeline.prediction import Prediction as Prediction
from .readers import inspect as inspect
from .readers import read as read
from .reproduction import reproduce as reproduce
from .result import Fit as Fit
from .saved import load as load
from .saved import resume as resume
from .scoring import evaluate as evaluate

__version__: str
