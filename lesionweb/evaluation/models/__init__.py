from lesionweb.evaluation.models.model_files import ModelFile
from lesionweb.evaluation.models.predictions import Configuration, Prediction, Score
from lesionweb.evaluation.models.runs import Result, Run, RunCase, RunConfiguration
from lesionweb.evaluation.models.tables import Measurement, ScoreColumn
from lesionweb.evaluation.models.tunings import Tuning

__all__ = [
    "Configuration",
    "Measurement",
    "ModelFile",
    "Prediction",
    "Result",
    "Run",
    "RunCase",
    "RunConfiguration",
    "Score",
    "ScoreColumn",
    "Tuning",
]
