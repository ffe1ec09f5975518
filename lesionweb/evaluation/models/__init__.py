from lesionweb.evaluation.models.predictions import Configuration, Prediction, Score
from lesionweb.evaluation.models.runs import Result, Run, RunCase, RunConfiguration

__all__ = ["Configuration", "Prediction", "Result", "Run", "RunCase", "RunConfiguration", "Score"]
