from .clicks.refining import refine as refine
from .errors import InputError as InputError
from .measuring import measure as measure
from .models.onnx_files import load_model as load_model
from .scoring import score as score
from .segmenting import predict as predict
from .segmenting import segment as segment
