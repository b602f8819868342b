"""What selectors and checks get: model outputs, filled on demand, and never the model."""

from labelsift.outputs.answer_units import AnswerUnits
from labelsift.outputs.outputs import ENOUGH, Memory, Outputs, Scores
from labelsift.outputs.task_arrays import BLOCK, Need, Source, Tasks

__all__ = ["BLOCK", "ENOUGH", "AnswerUnits", "Memory", "Need", "Outputs", "Scores", "Source", "Tasks"]
