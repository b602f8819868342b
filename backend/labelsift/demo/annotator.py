"""What runs beside the demo's server: a commentary, and a simulated annotator if one is wanted."""

import logging
import threading

from labelsift.core import LabelsiftError
from labelsift.demo.data import Sample
from labelsift.project import Installation
from labelsift.project.controls import find_control
from labelsift.service.status import status
from labelsift_connectors.label_studio.local import submit_label, take_next_task

log = logging.getLogger(__name__)
SECONDS_PER_LABEL = 0.25
MOST_LABELS = 600


def commentate(installation: Installation, project_id: int, stopped: threading.Event) -> None:
    said = ""
    while not stopped.wait(1):
        now = status(installation, project_id)
        if not now.holds_queue:
            continue
        line = 'The queue is live: press "Label All Tasks".'
        if (quality := now.quality) and (gain := now.gain):
            line = (
                f"{now.training_labels} training labels, {quality.n} audit labels: "
                f"accuracy {quality.level()}, gain {gain.change()}"
            )
        if line != said:
            print(said := line, flush=True)


def simulate_annotator(sample: Sample, installation: Installation, project_id: int, stopped: threading.Event) -> None:
    """Take tasks as a person would, replay the sample's labels, and skip junk."""
    labels, control, done = dict(sample.tasks()), find_control(sample.label_config), 0
    while done < MOST_LABELS and not stopped.wait(SECONDS_PER_LABEL):
        if installation.store.project(project_id).predictions is None:
            continue
        try:
            task_id, data = take_next_task(installation.client, project_id)
            submit_label(installation.client, task_id, control, labels.get(data[sample.field]))
            done += 1
        except LabelsiftError as error:
            log.warning("The simulated annotator waits: %s", error)
            stopped.wait(10)
    log.info("The simulated annotator has stopped after %d tasks.", done)
