"""What selectors and checks get: model outputs, filled on demand, and never the model."""

from labelsift.outputs.declaration import declare, declared_in
from labelsift.outputs.outputs import ENOUGH, ENOUGH_PICTURES, Memory, Outputs, Scores, everywhere
from labelsift.outputs.predictions import Predictions
from labelsift.outputs.task_arrays import AnswerUnits, Need, Objects, Source, Tasks

__all__ = [
    "ENOUGH",
    "ENOUGH_PICTURES",
    "AnswerUnits",
    "Memory",
    "Need",
    "Objects",
    "Outputs",
    "Predictions",
    "Scores",
    "Source",
    "Tasks",
    "declare",
    "declared_in",
    "everywhere",
]
