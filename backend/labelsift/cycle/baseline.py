"""Which earlier versions it is fair to compare with, and the one that gain is counted from."""

import logging
from collections.abc import Set

from labelsift.core import InputError, listed
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import ModelVersion

log = logging.getLogger(__name__)


def changed_classes(target: ProjectTarget, version: ModelVersion, labelled: Set[str]) -> list[str]:
    """Classes that have labels and that it cannot answer, and those that it learned and that have none left.

    Adding, merging or replacing a class leaves such ones. They would count against a version that did nothing wrong.
    """
    names, untaught = target.present_names(version.settings), version.settings.get("record", {}).get("untaught")
    taught = set() if untaught is None else {now for name, now in names.items() if name not in untaught}
    return sorted((labelled - set(names.values())) | (taught - labelled))


def baseline(data: Snapshot, target: ProjectTarget, labelled: Set[str]) -> ModelVersion | None:
    """The first version that had all the labels there were, knows the `labelled` classes, and still runs."""
    usable = [one for one in versions.all_versions(target) if one.complete and not one.refused]
    while usable:
        if changed_classes(target, version := usable.pop(0), labelled):
            continue
        try:
            versions.load_version(target, data.corpus, version)
        except (InputError, versions.DamagedVersionError) as error:
            log.warning("Project %d: an earlier model cannot be compared with. %s", target.project_id, error)
            if isinstance(error, InputError):  # the others would try to download the same encoder
                usable = [one for one in usable if not versions.alike(one.settings, version.settings)]
        else:
            return version
    return None


def first_served(target: ProjectTarget) -> ModelVersion | None:
    return next((one for one in versions.history(target) if one.complete and not one.refused), None)


def gain_note(
    target: ProjectTarget, serving: ModelVersion | None, since: ModelVersion | None, labelled: Set[str]
) -> str | None:
    """Unless gain is counted from the very first model."""
    if serving and (changed := changed_classes(target, serving, labelled)):
        return f"Version {serving.id} is from before the classes changed ({listed(changed)}), so it shows no gain."
    first = first_served(target)
    if not (first and since and first.id != since.id):
        return None
    changed = changed_classes(target, first, labelled)
    cause = f"is from before the classes changed ({listed(changed)})" if changed else "has lost its file or its encoder"
    return f"Gain is counted from version {since.id}, since the first model {cause}."


def names_note(target: ProjectTarget, serving: ModelVersion | None, since: ModelVersion | None) -> str:
    """Where a version that had no labels serves, or gain is counted from one."""

    def is_untaught(version: ModelVersion) -> bool:
        untaught, classes = version.settings.get("record", {}).get("untaught", ()), version.settings["classes"]
        return target.source.learns and not version.label_count and 0 < len(untaught) == len(classes)

    if serving and is_untaught(serving):
        return f"Version {serving.id} guesses from the names and hints of the classes, and has learned from no label."
    if since and is_untaught(since):
        return f"Gain is counted from version {since.id}, which guessed from the class names before any label."
    return ""
