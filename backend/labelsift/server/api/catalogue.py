"""What there is to choose from: selectors, and Label Studio's projects."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel

from labelsift import selectors
from labelsift.project import Installation
from labelsift.service import catalogue


class SelectorInfo(BaseModel):
    name: str
    when: str
    needs: list[str]
    options: dict[str, Any]


def routes(installation: Installation) -> APIRouter:
    router = APIRouter()

    @router.get("/selectors")
    def list_selectors() -> list[SelectorInfo]:
        """Each selector, with the JSON Schema of its options."""
        return [
            SelectorInfo(name=one.name, when=one.when, needs=list(one.needs), options=one.options.model_json_schema())
            for one in selectors.registry().values()
        ]

    @router.get("/catalogue")
    def list_all_projects(page: Annotated[int, Query(ge=1, le=10**9)] = 1) -> catalogue.Catalogue:
        """Label Studio's projects, connected or not."""
        return catalogue.list_projects(installation, page)

    return router
