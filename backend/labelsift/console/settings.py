"""The settings page, and the preview of a selector."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from fastapi import APIRouter, Request, Response

from labelsift import options, selectors
from labelsift.checks import CHECKS
from labelsift.console.forms import Input, inputs
from labelsift.console.notices import Notice, when_it_applies
from labelsift.console.sessions import Form, take_draft
from labelsift.console.views import render_project, see
from labelsift.core import Id, LabelsiftError
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.service import preview, projects
from labelsift.service.targets import chosen_selector, stored_kinds
from labelsift.store.database import Store
from labelsift_connectors.label_studio.controls.base import ORDERED

GROUPS = {
    "Noise": ("screen", "false_alarms"),
    "Schedule": ("schedule", "after_labels", "window"),
    "Pre-labels": ("prefill", "prelabels", "prelabel_version"),
    "Measuring": ("audit_share", "target"),
    "Training": ("encoder_choice", "finetune", "finetune_epochs", "exclude_annotators", "exclude_periods"),
}
ORDERED_GROUPS = {"Noise": GROUPS["Noise"], "Schedule": GROUPS["Schedule"], "Pre-labels": GROUPS["Pre-labels"][1:]}
"""For a project in which no model learns."""


@dataclass
class Method:
    """A selector or a check."""

    name: str
    when: str
    inputs: list[Input]
    remark: str = ""
    usable: bool = True


class SettingsForm:
    """The page's fields, filled with what was `typed` or else what is stored, and the `changes` that they make."""

    def __init__(self, store: Store, project_id: int, typed: Mapping[str, str]) -> None:
        self.project_id = project_id
        project, kinds = store.project(project_id), stored_kinds(store, project_id)
        kind = kinds[0]
        stored, offers = project.options, projects.offers(project)
        default = chosen_selector({**stored, "selector": None}, kind, prelabelled="prelabels" in offers)
        chosen = chosen_selector(stored, kind, prelabelled="prelabels" in offers)
        self.selector = Input("selector", "Selector", "", default, chosen)
        groups = ORDERED_GROUPS if kind == ORDERED else GROUPS
        self.groups = {title: inputs(options.ProjectOptions, stored, only=names) for title, names in groups.items()}
        self.selectors = []
        for name, one in selectors.registry().items():
            remark, usable = selectors.obstacle(one, offers)
            if not any(KINDS[own].suits(one.needs) for own in kinds):
                remark = "It needs a model." if kind == ORDERED else f"It does not suit the kind “{kind}”."
                usable = False
            own = inputs(one.options, stored, prefix=f"{name}.")
            self.selectors.append(Method(name, one.when, own, remark, usable))
        self.checks = [
            Method(name, one.when, inputs(one.options, stored, prefix=f"{name}."))
            for name, one in CHECKS.items()
            if offers.issuperset(one.needs)
        ]
        parts = (part.inputs for part in self.selectors + self.checks)
        fields = [one.fill(typed, kind) for one in chain([self.selector], *self.groups.values(), *parts)]
        self.errors = [one for one in fields if one.error]
        self.overtaken = [one for one in fields if one.overtaken]
        self.changes = {key: value for one in fields for key, value in one.changes.items()}


def _show(request: Request, form: SettingsForm, problem: str = "", previewing: bool = False) -> Response:
    code = 400 if problem or form.errors else 409 if form.overtaken else 200
    return render_project(request, "settings", form.project_id, code, form=form, problem=problem, previewing=previewing)


def add_routes(router: APIRouter, installation: Installation) -> None:
    one_at_a_time = threading.Lock()  # so that the second of two saves sees the first

    @router.get("/projects/{project_id}/settings")
    def settings(request: Request, project_id: Id) -> Response:
        return _show(request, SettingsForm(installation.store, project_id, take_draft(request) or {}))

    @router.post("/projects/{project_id}/settings")
    def save(request: Request, project_id: Id, typed: Form) -> Response:
        with one_at_a_time:
            form = SettingsForm(installation.store, project_id, typed)
            if form.errors or form.overtaken:
                return _show(request, form)
            try:
                if "preview" in typed:
                    preview.request_preview(installation, project_id, form.changes)
                    return _show(request, form, previewing=True)
                projects.change_options(installation, project_id, form.changes)
            except LabelsiftError as error:
                return _show(request, form, str(error))
        notice = Notice(f"Saved. {when_it_applies(installation.store.project(project_id))}")
        return see(request, f"/projects/{project_id}/settings", notice)

    @router.get("/projects/{project_id}/preview")
    def previewed(request: Request, project_id: Id) -> Response:
        found = preview.preview(installation, project_id)
        tasks = [int(line.id) for line in found.lines]
        return render_project(request, "_preview", project_id, tasks=tasks, preview=found)
