"""A real Label Studio, and people who use it. This talks to its API directly, not through our connector."""

import os
import uuid
from collections import Counter
from pathlib import Path

from labelsift_connectors.label_studio.local import LocalLabelStudio, free_port
from labelsift_connectors.label_studio.projects import VERSION
from tests.support import samples
from tests.support.web import plain_client


def checked(response):
    assert response.is_success, f"{response.request.url}: {response.status_code} {response.text[:500]}"
    return response.json() if response.content else None


def result(label):
    return [{"from_name": "label", "to_name": "item", "type": "choices", "value": {"choices": [label]}}]


def python_path(name):
    """PYTHONPATH, with that folder of ours in front."""
    return os.pathsep.join(filter(None, [str(Path(__file__).with_name(name)), os.environ.get("PYTHONPATH")]))


class Studio(LocalLabelStudio):
    def __init__(self, folder, environment=None):
        quick = {"DJANGO_SETTINGS_MODULE": "quick_settings", "PYTHONPATH": python_path("studio_path")}
        super().__init__(
            folder,
            free_port(),
            email="admin@example.com",
            password="test-password-1",
            token="a1b2" * 10,
            environment=quick | (environment or {}),
        )
        self.http = plain_client(base_url=self.url, headers={"Authorization": f"Token {self.token}"})

    def call(self, method, path, body=None, **params):
        return checked(self.http.request(method, f"/api/{path}", json=body, params=params))

    def project(self, label_config, pairs=(), labelled=0, **settings):
        """`pairs` are (value, true label). The first `labelled` are imported with their labels."""
        body = {"title": "Test project", "label_config": label_config, **settings}
        project = Project(self, self.call("POST", "projects/", body)["id"])
        project.add(pairs[:labelled], labelled=True)
        project.add(pairs[labelled:])
        return project

    def text_project(self, count, **settings):
        return self.project(samples.config("text", samples.SUBJECTS), samples.sentences(count), **settings)

    def image_project(self, count, **settings):
        return self.project(samples.config("image", "0123456789"), samples.digit_uris(count), **settings)

    def new_annotator(self):
        session = plain_client(base_url=self.url)
        invitation = self.call("GET", "invite")["token"]
        session.get("/user/signup/", params={"token": invitation})
        form = {"email": f"{uuid.uuid4().hex}@example.com", "password": self.password, "how_find_us": "Other"}
        session.post(
            "/user/signup/",
            params={"token": invitation},
            data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]},
        )
        checked(session.get("/api/current-user/whoami"))
        return session

    def personal_token(self):
        if not hasattr(self, "_personal"):  # a user may have only one
            self._personal = self.call("POST", "token/")["token"]
        return self._personal


class Project:
    def __init__(self, studio, id):
        self.studio, self.id, self.truth = studio, id, {}

    def __str__(self):
        return str(self.id)

    def add(self, pairs, labelled=False, result=result, **annotation):
        """`result` turns a label into what the editor would save."""
        if not pairs:
            return []
        data = [value if isinstance(value, dict) else {"item": value} for value, _ in pairs]
        if labelled:
            data = [
                {"data": one, "annotations": [{"result": result(pair[1]), "ground_truth": False} | annotation]}
                for one, pair in zip(data, pairs, strict=True)
            ]
        ids = self.studio.call("POST", f"projects/{self.id}/import", data, return_task_ids="true")["task_ids"]
        self.truth |= dict(zip(ids, (label for _, label in pairs), strict=True))
        return ids

    def settings(self):
        project = self.studio.call("GET", f"projects/{self.id}/")
        return project["sampling"], project["model_version"], project["show_collab_predictions"]

    def change(self, **settings):
        self.studio.call("PATCH", f"projects/{self.id}/", settings)

    def next_task(self, annotator=None):
        return checked((annotator or self.studio.http).get(f"/api/projects/{self.id}/next/"))

    def submit(self, task, label=None, annotator=None, **extra):
        body = {"result": result(label or self.truth[task])} | extra
        return checked((annotator or self.studio.http).post(f"/api/tasks/{task}/annotations/", json=body))["id"]

    def label(self, tasks):
        for task in list(tasks):
            self.submit(task)

    def label_next(self, count, annotator=None):
        """Press "Label All Tasks" and submit `count` times; returns the tasks served."""
        served = []
        for _ in range(count):
            served.append(self.next_task(annotator)["id"])
            self.submit(served[-1], annotator=annotator)
        return served

    def predictions(self):
        return self.studio.call("GET", "predictions/", project=self.id)

    def our_rows(self):
        rows = [row for row in self.predictions() if row["model_version"] == VERSION]
        assert set(Counter(row["task"] for row in rows).values()) <= {1}, "a task has two rows of ours"
        return {row["task"]: row for row in rows}

    def tabs(self):
        return {view["data"]["title"]: view["id"] for view in self.studio.call("GET", "dm/views/", project=self.id)}
