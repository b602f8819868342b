"""What the tags of the user's token classifier mean."""

import re
from collections.abc import Iterable, Sequence

from labelsift.kinds.class_map import match, pairs_in
from labelsift.networks import UserNetwork
from labelsift_connectors.tags import Tag, read_tags

_USUAL_MARK = re.compile(r"^[BIESLU]-")


def user_tags(network: UserNetwork, classes: Sequence[str] = ()) -> list[Tag]:
    """One for each column of its logits.

    Where `class_map` or `classes` name unusual tags whole, such as `B_PER` and `I_PER`, those stay their names.
    """
    written = network.network.names or []
    meanings = read_tags(written)
    read = [meanings[tag] for tag in written]
    whole = [meanings[tag]._replace(name="" if tag == "O" else _USUAL_MARK.sub("", tag)) for tag in written]
    if network.class_map:
        known = {name.casefold() for name in names_in(read)}
        return read if all(output.casefold() in known for output, _ in pairs_in(network.class_map)) else whole
    return whole if classes and (match(names_in(whole), classes) >= 0).all() else read


def names_in(tags: Iterable[Tag]) -> list[str]:
    return list(dict.fromkeys(tag.name for tag in tags if tag.name))
