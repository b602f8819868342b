"""A question with follow-ups: each text gets a group, and the config then shows that group's own classes.

The sets are drawn from training splits. Accuracy is measured on tasks that are set aside for the audit.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.common import HOME, load, print_table, spread
from labelsift.cycle import stored_queue
from labelsift.cycle.follow_ups import with_models
from labelsift.cycle.train import train
from labelsift.pipeline.outputs import of_whole_tasks
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select
from tests.support.mirror import MirroredProject

TASKS, SET_ASIDE, SEEDS = 4000, 0.3, 3
POINTS, SHOWN = (0, 20, 40, 70, 100, 150, 200, 250, 300, 400), (0, 100, 200, 400)
GROUPS = {
    "top-ups": ("top",),
    "transfers": ("transfer",),
    "currency": ("exchange", "currenc"),
    "cash": ("cash", "atm"),
    "payments": ("payment", "refund", "charge"),
    "cards": ("card", "pin"),
    "identity": ("verif",),
}
"""Banking77 has no groups of its own. A class joins the first here that has a part of its name."""


class Text(NamedTuple):
    text: str
    group: str
    name: str | None
    """Its class, if its group has a follow-up."""

    @property
    def answers(self) -> dict[str, str]:
        return {"group": self.group} | ({self.group: self.name} if self.name else {})


def drawn(name: str, count: int, random: np.random.Generator) -> list[tuple[str, str]]:
    data = load(f"{name}/train.jsonl.gz")
    labels = data.label_names()
    return [(data.texts[n], labels[n]) for n in random.permutation(len(data))[:count]]


def banking(followed: set[str], random: np.random.Generator) -> list[Text]:
    found = []
    for text, name in drawn("banking77", TASKS, random):
        group = next((group for group, parts in GROUPS.items() if any(one in name.lower() for one in parts)), "other")
        found.append(Text(text, group, name if group in followed else None))
    return found


def three_sources(random: np.random.Generator) -> list[Text]:
    return [
        *(Text(text, "news", name) for text, name in drawn("ag_news", TASKS // 2, random)),
        *(Text(text, "review", name) for text, name in drawn("sst2", TASKS // 4, random)),
        *(Text(text, "banking", None) for text, _ in drawn("banking77", TASKS // 4, random)),
    ]


def config_of(texts: list[Text]) -> str:
    def choices(control: str, names: set[str], more: str = "") -> str:
        listed = "".join(f'<Choice value="{name}"/>' for name in sorted(names))
        return f'<Choices name="{control}" toName="item" {more}>{listed}</Choices>' if names else ""

    groups, after = {one.group for one in texts}, 'visibleWhen="choice-selected" whenTagName="group" whenChoiceValue'
    follow_ups = (
        choices(group, {one.name for one in texts if one.group == group and one.name}, f'{after}="{group}"')
        for group in sorted(groups)
    )
    return f'<View><Text name="item" value="$item"/>{choices("group", groups)}{"".join(follow_ups)}</View>'


def curve(texts: list[Text], selector: str) -> Iterator[float]:
    """At each point that is shown, the share of tasks where all the answers that count are right."""
    for file in (home := HOME / "follow-ups").glob("labelsift.db*"):
        file.unlink()
    shutil.rmtree(home / "models", ignore_errors=True)
    os.environ["LABELSIFT_HOME"] = str(home)
    pairs = [(one.text, one.answers) for one in texts]
    project = MirroredProject(config_of(texts), pairs, selector=selector, audit_share=SET_ASIDE)
    points = SHOWN if selector == "random" else POINTS
    for now, then in zip(points, (*points[1:], 0), strict=True):
        data, models = with_models(project.encoded().data, train)
        if now in SHOWN:
            aside = np.flatnonzero(data.audit)
            said = {target.control.name: model.answers(aside)[0] for target, model in models.items()}
            truth = (project.truth[task].items() for task in data.ids[aside])
            yield 100 * np.mean([all(said[name][n] == label for name, label in own) for n, own in enumerate(truth)])
        if then:
            outputs = stored_queue.outputs_for(data, models)
            screened = screen(of_whole_tasks(data, outputs, models), data.context.options)
            order = select(outputs, screened, data.shares()).order
            project.label(data.ids[data.pool[order[: then - now]]].tolist())


SETS: dict[str, Callable[[np.random.Generator], list[Text]]] = {
    "Banking77 in eight groups, seven with a follow-up": partial(banking, set(GROUPS)),
    "The same, with a follow-up only for cards": partial(banking, {"cards"}),
    "News by topic, film reviews by sentiment, and bank questions": three_sources,
}


def rows() -> Iterator[list[str]]:
    for title, texts in SETS.items():
        for selector in ("coverage", "random"):
            found = [list(curve(texts(np.random.default_rng(seed)), selector)) for seed in range(SEEDS)]
            yield [title, f"`{selector}`", *(spread(point, ".1f", np.mean) for point in np.transpose(found))]


if __name__ == "__main__":
    print_table(["Tasks wholly right (%)", "Order", *(f"{count} labels" for count in SHOWN)], rows())
