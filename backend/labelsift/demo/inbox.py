"""The demo's tasks: made-up messages to a shop, each to be routed to a team, and some junk."""

from pathlib import Path

import numpy as np
import yaml

_WORDS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
_CHOICES = "".join(f'<Choice value="{team}" hotkey="{key}"/>' for key, team in enumerate(_WORDS["teams"], 1))
LABEL_CONFIG = f"""<View>
  <Header value="Which team should answer?"/>
  <View style="font-size: 1.4em"><Text name="message" value="$message"/></View>
  <Choices name="team" toName="message" choice="single" showInline="true">{_CHOICES}</Choices>
</View>"""
MESSAGES, JUNK_EACH = 2000, 20
RARER = 0.55  # each of a team's topics is this much as common as the one before


def sample_messages() -> list[tuple[str, str | None]]:
    """In a fixed random order, each with its label; junk has none."""
    random, found = np.random.default_rng(0), dict[str, str]()
    topics = [(team, own, RARER**n) for team, all_own in _WORDS["teams"].items() for n, own in enumerate(all_own)]
    shares = np.array([share for _, _, share in topics])
    while len(found) < MESSAGES:
        team, wordings, _ = topics[random.choice(len(topics), p=shares / shares.sum())]
        opening, item, closing = (random.choice(_WORDS[part]) for part in ("openings", "items", "closings"))
        found[f"{opening} {random.choice(wordings).format(item)} {closing}".strip()] = team
    messages: list[tuple[str, str | None]] = [*found.items(), *list(found.items())[:JUNK_EACH]]
    for letters in ("-.?!*", "qwrtzpsdfghjklxcvbnm "):
        messages += [("".join(random.choice(list(letters), 30)), None) for _ in range(JUNK_EACH)]
    return [messages[n] for n in random.permutation(len(messages))]
