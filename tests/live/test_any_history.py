"""Whatever happens to a project, and in whichever order, a cycle leaves us with Label Studio's labels and counts."""

import random

import pytest

from tests.support import events, internals, samples
from tests.support.studio import result

pytestmark = pytest.mark.usefixtures("warm")


class History:
    """Each method in `EVENTS` changes the project as people do, choosing by chance among what is there."""

    EVENTS = (
        "label", "label", "edit", "undo", "skip", "add", "delete", "rename_in_bulk", "rename_on_screen",
        "remove_duplicates", "back_up", "restore", "change_overlap", "change_options",
    )  # fmt: skip

    def __init__(self, sift, studio, seed):
        self.sift, self.studio, self.chance = sift, studio, random.Random(seed)
        self.unused = samples.sentences(260)
        self.project = studio.project(samples.config("text", samples.SUBJECTS), self.take(30), labelled=6)
        self.people = [None, studio.new_annotator()]
        sift.connect(self.project, window=10, audit_share=0.2)
        self.back_up()

    def take(self, count):
        taken, self.unused = self.unused[:count], self.unused[count:]
        return taken

    def tasks(self):
        return events.annotations(self.project)

    def a_class(self):
        return self.chance.choice(list(samples.SUBJECTS))

    def an_annotation(self):
        made = [one["id"] for task in self.tasks().values() for one in task["annotations"] if not one["was_cancelled"]]
        return self.chance.choice(sorted(made))

    def label(self):
        for task in self.chance.sample(sorted(self.tasks()), 4):
            self.project.submit(task, self.a_class(), self.chance.choice(self.people))

    def edit(self):
        self.studio.call("PATCH", f"annotations/{self.an_annotation()}/", {"result": result(self.a_class())})

    def undo(self):
        self.studio.call("DELETE", f"annotations/{self.an_annotation()}/")

    def skip(self):
        self.project.submit(self.chance.choice(sorted(self.tasks())), "food", self.people[1], was_cancelled=True)

    def add(self):
        self.project.add(self.take(3))

    def delete(self):
        self.studio.call("DELETE", f"tasks/{self.chance.choice(sorted(self.tasks()))}/")

    def rename_in_bulk(self):
        events.rename_in_bulk(self.project, *self.chance.sample(list(samples.SUBJECTS), 2))

    def rename_on_screen(self):
        shown = f'value="Meals {self.chance.randrange(1000)}" alias="food"'
        self.project.change(label_config=samples.config("text", samples.SUBJECTS).replace('value="food"', shown))

    def remove_duplicates(self):
        """The copy's annotation moves to the first of the two, which is not stamped."""
        [pair] = self.take(1)
        first, copy = self.project.add([pair, pair])
        self.project.submit(first, "food", was_cancelled=True)
        self.project.submit(copy, self.a_class(), self.people[1])
        self.sift("cycle", self.project)
        events.act(self.project, "remove_duplicates")
        assert copy not in self.tasks()

    def back_up(self):
        self.copy = events.back_up(self.studio)

    def restore(self):
        events.restore(self.studio, self.copy)

    def change_overlap(self):
        self.project.change(maximum_annotations=self.chance.choice([1, 2]))

    def change_options(self):
        options = {"window": self.chance.randint(10, 16), "prefill": self.chance.random() < 0.5}
        internals.connect_without_a_cycle(self.project, **options)

    def check(self, happened):
        self.sift("cycle", self.project)
        tasks = self.tasks()
        answered = {
            number for number, task in tasks.items() if any(not a["was_cancelled"] for a in task["annotations"])
        }
        ours = {
            task: label.split()[0].replace("Meals", "food")
            for task, label in internals.agreed_labels(self.project).items()
        }
        assert ours == events.labels(tasks), happened
        counts = self.sift.status(self.project)["counts"]
        assert (counts["tasks"], counts["labelled"]) == (len(tasks), len(answered)), happened
        assert set(self.sift.queue(self.project)) == tasks.keys() - answered, happened


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_after_each_cycle_our_labels_and_counts_are_label_studios(sift, studio, monkeypatch, seed):
    internals.limit(monkeypatch, seconds_of_overlap=0)  # or all that the test does would be read again anyway
    history = History(sift, studio, seed)
    order = history.chance.sample(History.EVENTS * (2 if seed else 1), len(History.EVENTS) * (2 if seed else 1))
    for done, event in enumerate(order, 1):
        getattr(history, event)()
        if done == len(order) or history.chance.random() < 0.5:
            history.check(order[:done])
