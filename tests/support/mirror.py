"""A project that exists only in the state folder, so that a test can run one stage at a time."""

from types import SimpleNamespace

from labelsift import options
from labelsift.core.settings import load_settings
from labelsift.cycle import stored_queue
from labelsift.cycle.encode import encode
from labelsift.cycle.follow_ups import with_models
from labelsift.cycle.measure import measure
from labelsift.cycle.review import review_labels
from labelsift.cycle.sent import sent_first
from labelsift.cycle.settle import with_disputes_settled
from labelsift.cycle.switch import advance_switch, review_encoders
from labelsift.cycle.train import train
from labelsift.pipeline.outputs import of_whole_tasks
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select
from labelsift.project.context import ProjectContext
from labelsift.project.controls import controls_of, serve_targets
from labelsift.project.installation import Installation
from labelsift.project.mirror import Mirror
from labelsift.project.prelabels import Versions
from labelsift.project.snapshot import take_snapshot
from labelsift.service import status
from labelsift.store import ledger, queue
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.tasks import parse_task
from labelsift_connectors.labels import of_boxes
from tests.support import kinds, samples


class Fields(dict):
    """A whole task's data, in place of the value of its one field."""


class MirroredProject:
    """`tasks` holds each task as Label Studio's API gives it, and `truth` its right label."""

    def __init__(self, config, pairs, **chosen):
        self.installation, self.tasks, self.truth = Installation(load_settings()), {}, {}
        self.store = self.installation.store
        with self.store.session() as session:
            session.add(Project(id=1, salt="salt", label_config=config))
        self.add(pairs)
        self.change(**chosen)

    @classmethod
    def of_digits(cls, count, **chosen):
        return cls(samples.config("image", "0123456789"), samples.digit_uris(count), encoder="gradients", **chosen)

    @classmethod
    def of_shapes(cls, count, **chosen):
        pairs = [(samples.data_uri(samples.encoded(image)), of_boxes(boxes)) for image, boxes in kinds.shapes(count)]
        return cls(kinds.boxes(0).config, pairs, **chosen)

    def add(self, pairs):
        for value, label in pairs:
            number, data = len(self.tasks) + 1, value if isinstance(value, Fields) else {"item": value}
            self.tasks[number], self.truth[number] = {"id": number, "data": data, "annotations": []}, label

    def change(self, config=None, **chosen):
        with self.store.changing(Project, 1) as project:
            project.options = options.merge(project.options, chosen)
            project.label_config = config or project.label_config
        self.sync()

    def sync(self):
        project = self.store.project(1)
        with self.store.session() as session:
            serve_targets(session, 1, controls := controls_of(project))
        choice = Versions.of(project).choice
        Mirror(self.store, project).save([parse_task(task, controls, choice) for task in self.tasks.values()])

    def prelabel(self, said):
        """`said` gives tasks a prediction each: the first control's answer or a whole result, and a score."""
        control = controls_of(self.store.project(1))[0]
        for task, (answer, score) in said.items():
            result = answer if isinstance(answer, list) else control.write(answer)
            row = {"id": task, "model_version": "theirs", "created_at": "2026-01-01T00:00:00Z"}
            self.tasks[task]["predictions"] = [row | {"result": result, "score": score}]
        with self.store.changing(Project, 1) as project:
            project.prelabels = Versions("theirs", shown=True, found={"theirs": [len(said), 0]}).stored()
        self.sync()

    def label(self, tasks, label_of=None, annotator=1):
        """A label is the first control's, or a dict by the controls' names."""
        controls = controls_of(self.store.project(1))
        for task in tasks:
            label = (label_of or self.truth.get)(task)
            said = label if isinstance(label, dict) else {controls[0].name: label}
            result = [item for control in controls for item in control.write(said.get(control.name))]
            self.tasks[task]["annotations"].append({"result": result, "completed_by": annotator, "lead_time": 1})
        self.sync()

    def label_next(self, count, **how):
        """The head of the queue enters the ledger, as when it is published, and is then labelled."""
        places = queue.upcoming(self.store, 1, count)
        ledger.record(self.store, self.store.project(1), places, {place.task_id: {} for place in places})
        self.label(tasks := [place.task_id for place in places], **how)
        return tasks

    def encoded(self):
        context = ProjectContext(self.installation, self.store.project(1))
        data = with_disputes_settled(take_snapshot(context, waiting := encode(context)), waiting)
        return SimpleNamespace(context=context, data=data, target=context.targets[0])

    def trained(self):
        run = self.encoded()
        run.model = train(run.data, run.target)
        return run

    def cycle(self):
        """All the stages between sync and publish."""
        data, models = with_models(self.encoded().data, train)
        for target, model in models.items():
            if target.kind.learned:
                measure(data, target, model)
            review_labels(data, target, model)
        whole = of_whole_tasks(data, outputs := stored_queue.outputs_for(data, models), models)
        screened = screen(whole, data.context.options)
        screened, ranked = sent_first(data, screened, select(outputs, screened, data.shares()))
        stored_queue.store_queue(data, models, whole, screened, ranked)
        return self.status()

    def review(self):
        """How a whole cycle ends. True if another would follow for the sake of the encoders."""
        encoders = review_encoders(data := self.encoded().data)
        return encoders.are_due and advance_switch(data, encoders)

    def status(self):
        return status.status(self.installation, 1)

    def queue(self):
        return status.queue(self.installation, 1)
