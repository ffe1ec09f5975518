from .clicks.refining import refine as refine
from .errors import InputError as InputError
from .scoring import score as score
from .segmenting import segment as segment
