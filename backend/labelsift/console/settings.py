"""The settings page, and the preview of a selector."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from fastapi import APIRouter, Request, Response

from labelsift import options, selectors
from labelsift.checks import CHECKS
from labelsift.console.forms import Input, inputs
from labelsift.console.sessions import Form
from labelsift.console.views import Views, see
from labelsift.core import LabelsiftError
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.service import preview, projects, status, task_previews
from labelsift.service.ids import Id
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
    def __init__(self, store: Store, project_id: int, typed: Mapping[str, str] | None = None) -> None:
        project, kind = store.project(project_id), store.targets(project_id)[0].kind
        stored, offers = project.options, projects.offers(project)
        self.selector = (typed or {}).get("selector") or options.parse(stored, kind).chosen().name
        self._as_default = self.selector == options.parse({**stored, "selector": None}, kind).chosen().name
        self.groups = {
            title: inputs(options.ProjectOptions, stored, typed, only=names) for title, names in GROUPS.items()
        }
        self.selectors = [
            Method(
                name,
                one.when,
                inputs(one.options, stored, typed if name == self.selector else None, prefix=f"{name}."),
                *(
                    selectors.obstacle(one, offers)
                    if KINDS[kind].suits(one.needs)
                    else (f"It does not suit the kind “{kind}”.", False)
                ),
            )
            for name, one in selectors.registry().items()
        ]
        self.checks = [
            Method(name, one.when, inputs(one.options, stored, typed, prefix=f"{name}."))
            for name, one in CHECKS.items()
            if offers.issuperset(one.needs)
        ]
        self._inputs = [*chain(*self.groups.values()), *chain(*(part.inputs for part in self.selectors + self.checks))]

    @property
    def errors(self) -> list[Input]:
        return [one for one in self._inputs if one.error]

    @property
    def changes(self) -> dict[str, str]:
        return {"selector": "" if self._as_default else self.selector} | {one.key: one.change for one in self._inputs}


def routes(installation: Installation, views: Views) -> APIRouter:
    router = APIRouter(prefix="/projects/{project_id}")

    def show(
        request: Request, project_id: int, form: SettingsForm, problem: str = "", previewing: bool = False
    ) -> Response:
        values = {"form": form, "problem": problem, "previewing": previewing}
        return views.page(
            request,
            "settings",
            400 if problem or form.errors else 200,
            status=status.status(installation, project_id),
            **values,
        )

    @router.get("/settings")
    def settings(request: Request, project_id: Id) -> Response:
        return show(request, project_id, SettingsForm(installation.store, project_id))

    @router.post("/settings")
    def save(request: Request, project_id: Id, typed: Form) -> Response:
        form = SettingsForm(installation.store, project_id, typed)
        if form.errors:
            return show(request, project_id, form)
        try:
            if "preview" in typed:
                preview.request_preview(installation, project_id, form.changes)
                return show(request, project_id, form, previewing=True)
            projects.change_options(installation, project_id, form.changes)
        except LabelsiftError as error:
            return show(request, project_id, form, str(error))
        return see(request, f"/projects/{project_id}/settings", "Saved. The queue follows at the next cycle.")

    @router.get("/preview")
    def previewed(request: Request, project_id: Id) -> Response:
        found = preview.preview(installation, project_id)
        shown = task_previews.task_previews(installation, project_id, [int(line.id) for line in found.lines])
        return views.page(
            request,
            "_preview",
            project=project_id,
            kind=installation.store.targets(project_id)[0].kind,
            preview=found,
            shown=shown,
        )

    return router
