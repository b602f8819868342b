"""A project's labels."""

from fastapi import APIRouter, Response

from labelsift.core import Id
from labelsift.core.label_formats import FILE_TYPES, FORMATS, Suffix
from labelsift.project import Installation
from labelsift.server.api.arguments import ControlName, Limit, Offset
from labelsift.service.label_files import headers, label_file
from labelsift.service.labels import LabelRow, label_set

_FILES = {"content": {one.media_type.partition(";")[0]: dict[str, str]() for one in FILE_TYPES.values()}}


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/labels")
    def list_labels(
        project_id: Id, limit: Limit = 100, offset: Offset = 0, control: ControlName = None
    ) -> list[LabelRow]:
        """Each task, by id. Its `source` is `model` only under a certified bound."""
        return label_set(installation, project_id, control).page(limit, offset)

    @router.get("/projects/{project_id}/labels.{suffix}", response_class=Response, responses={200: _FILES})
    def download_labels(project_id: Id, suffix: Suffix, control: ControlName = None) -> Response:
        """All of them in one file. `json` is Label Studio's, `coco.json` is for boxes, and `md` is the data card."""
        content = label_file(label_set(installation, project_id, control), FORMATS[suffix], marked=False)
        return Response(content, headers=headers(project_id, FORMATS[suffix]))
