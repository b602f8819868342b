"""The settings page, and the preview of a selector."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from fastapi import APIRouter, Request, Response

from labelsift import options, selectors
from labelsift.checks import CHECKS
from labelsift.console.forms import Input, inputs
from labelsift.console.sessions import Form
from labelsift.console.views import render_project, see
from labelsift.core import Id, LabelsiftError
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.service import preview, projects
from labelsift.store.database import Store

GROUPS = {
    "Noise": ("screen", "false_alarms"),
    "Schedule": ("schedule", "after_labels", "window", "prefill"),
    "Measuring": ("audit_share", "target"),
    "Training": ("finetune", "finetune_epochs", "exclude_annotators", "exclude_periods"),
}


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

    def __init__(self, store: Store, project_id: int, typed: Mapping[str, str] | None = None) -> None:
        self.project_id = project_id
        project, kind = store.project(project_id), store.targets(project_id)[0].kind
        stored, offers = project.options, projects.offers(project)
        self.selector = (typed or {}).get("selector") or options.parse(stored, kind).chosen().name
        is_default = self.selector == options.parse({**stored, "selector": None}, kind).chosen().name
        self.groups = {
            title: inputs(options.ProjectOptions, stored, typed, only=names) for title, names in GROUPS.items()
        }
        self.selectors = []
        for name, one in selectors.registry().items():
            own = inputs(one.options, stored, typed if name == self.selector else None, prefix=f"{name}.")
            remark, usable = selectors.obstacle(one, offers)
            if not KINDS[kind].suits(one.needs):
                remark, usable = f"It does not suit the kind “{kind}”.", False
            self.selectors.append(Method(name, one.when, own, remark, usable))
        self.checks = [
            Method(name, one.when, inputs(one.options, stored, typed, prefix=f"{name}."))
            for name, one in CHECKS.items()
            if offers.issuperset(one.needs)
        ]
        fields = [*chain(*self.groups.values()), *chain(*(part.inputs for part in self.selectors + self.checks))]
        self.errors = [one for one in fields if one.error]
        self.changes = {"selector": "" if is_default else self.selector} | {one.key: one.change for one in fields}


def _show(request: Request, form: SettingsForm, problem: str = "", previewing: bool = False) -> Response:
    code = 400 if problem or form.errors else 200
    return render_project(request, "settings", form.project_id, code, form=form, problem=problem, previewing=previewing)


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/settings")
    def settings(request: Request, project_id: Id) -> Response:
        return _show(request, SettingsForm(installation.store, project_id))

    @router.post("/projects/{project_id}/settings")
    def save(request: Request, project_id: Id, typed: Form) -> Response:
        form = SettingsForm(installation.store, project_id, typed)
        if form.errors:
            return _show(request, form)
        try:
            if "preview" in typed:
                preview.request_preview(installation, project_id, form.changes)
                return _show(request, form, previewing=True)
            projects.change_options(installation, project_id, form.changes)
        except LabelsiftError as error:
            return _show(request, form, str(error))
        return see(request, f"/projects/{project_id}/settings", "Saved. The queue follows at the next cycle.")

    @router.get("/projects/{project_id}/preview")
    def previewed(request: Request, project_id: Id) -> Response:
        found = preview.preview(installation, project_id)
        tasks = [int(line.id) for line in found.lines]
        return render_project(request, "_preview", project_id, tasks=tasks, preview=found)
