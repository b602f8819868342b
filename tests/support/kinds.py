"""Made-up labelled tasks of each kind: a label config, and (data, values of the result) pairs."""

import itertools
import random
from collections import namedtuple

from PIL import Image, ImageDraw

from labelsift import Data
from labelsift_connectors.labels import Box, as_boxes, of_boxes
from tests.support import samples

Sample = namedtuple("Sample", "config tag tasks")

GIVEN = ["Anna", "Peter", "Maria", "James", "Sofia", "David", "Zoe\u0308", "Rene\u0301"]
CITIES = ["Paris", "Berlin", "Madrid", "Tokyo", "New York", "Oslo", "Cairo", "Lima"]
OPENINGS = ["", "👩‍🚀 🎉 Hello!\r\n", "Cafe\u0301 notes:\r\n\r\n"]


def _visits(count):
    found = list(itertools.product(OPENINGS, GIVEN, ["flew to", "lives in", "wrote from"], CITIES))
    random.Random(0).shuffle(found)
    return [
        (f"{opening}Last week {name} {verb} {city} again.", name, city) for opening, name, verb, city in found[:count]
    ]


def span(text, part, label):
    return {"start": text.index(part), "end": text.index(part) + len(part), "text": part, "labels": [label]}


def entities(count):
    config = (
        '<View><Labels name="label" toName="item"><Label value="PER"/><Label value="LOC"/></Labels><Text name="item"'
        ' value="$item"/></View>'
    )
    return Sample(
        config,
        "labels",
        [({"item": text}, [span(text, name, "PER"), span(text, city, "LOC")]) for text, name, city in _visits(count)],
    )


def answers(count):
    config = (
        '<View><Text name="item" value="$item" granularity="word"/><Text name="question" value="$question"/>'
        '<Labels name="label" toName="item"><Label value="Answer" maxUsage="1"/></Labels></View>'
    )
    tasks = [
        ({"item": text, "question": f"Which city is {name} linked to?"}, [span(text, city, "Answer")])
        for text, name, city in _visits(count)
    ]
    return Sample(config, "labels", tasks)


def multi_label(count):
    pairs = samples.sentences(2 * count)
    tasks = [
        ({"item": f"{one[0]} {other[0]}"}, [{"choices": sorted({one[1], other[1]})}])
        for one, other in zip(pairs[:count], pairs[count:], strict=True)
    ]
    return Sample(samples.config("text", samples.SUBJECTS, choice="multiple"), "choices", tasks)


def fare(row):
    return round(3 + 2 * row["km"] + (row["bags"] or 0) + 10 * (row["time"] == "night"), 2)


def trips(count, seed=0):
    draw = random.Random(seed)
    return [
        {"km": round(draw.uniform(1, 20), 2), "bags": draw.choice([None, 1, 2]), "time": draw.choice(["day", "night"])}
        for _ in range(count)
    ]


def numbers(count):
    """Every tenth output is wrong."""
    config = '<View><Table name="item" value="$item"/><Number name="label" toName="item"/></View>'
    tasks = [
        ({"item": row, "output": fare(row) + 40 * (n % 10 == 0)}, [{"number": fare(row)}])
        for n, row in enumerate(trips(count))
    ]
    return Sample(config, "number", tasks)


def ratings(count):
    config = '<View><Text name="item" value="$item"/><Rating name="label" toName="item" maxRating="5"/></View>'
    stars = {"food": 5, "sport": 3, "weather": 1}
    return Sample(
        config, "rating", [({"item": text}, [{"rating": stars[label]}]) for text, label in samples.sentences(count)]
    )


def shapes(count):
    """Pictures with up to three red discs and blue squares, and the boxes around them."""
    draw, pictures = random.Random(0), []
    for _ in range(count):
        picture, drawn = Image.new("RGB", (48, 36), (draw.randrange(215, 256),) * 3), []
        for column in sorted(draw.sample(range(3), draw.randint(1, 3))):
            name, side = draw.choice(["disc", "square"]), draw.randint(11, 14)
            left, top = 16 * column + draw.randint(0, 15 - side), draw.randint(0, 36 - side)
            pen, edges = ImageDraw.Draw(picture), (left, top, left + side - 1, top + side - 1)
            pen.ellipse(edges, "red") if name == "disc" else pen.rectangle(edges, "blue")
            drawn.append(Box(left / 48, top / 36, (left + side) / 48, (top + side) / 36, name))
        pictures.append((picture, as_boxes(of_boxes(drawn))))
    return pictures


def boxes(count):
    config = (
        '<View><Image name="item" value="$item"/><RectangleLabels name="label" toName="item">'
        '<Label value="disc"/><Label value="square"/></RectangleLabels></View>'
    )
    tasks = [
        ({"item": samples.data_uri(samples.encoded(picture))}, list(map(rectangle, drawn)))
        for picture, drawn in shapes(count)
    ]
    return Sample(config, "rectanglelabels", tasks)


def rectangle(box):
    sides = {"x": box.left, "y": box.top, "width": box.right - box.left, "height": box.bottom - box.top}
    return {name: 100 * side for name, side in sides.items()} | {"rectanglelabels": [box.name]}


def result(sample, values):
    return [{"from_name": "label", "to_name": "item", "type": sample.tag, "value": value} for value in values]


def data_of(name, start, end):
    if name == "classes":
        texts, labels = zip(*samples.sentences(end)[start:], strict=True)
        return Data(texts=texts, labels=labels)
    if name == "boxes":
        images, labels = zip(*shapes(end)[start:], strict=True)
        return Data(images=images, labels=labels, kind=name)
    tasks = globals()[name.replace("-", "_")](end).tasks[start:]
    items, values = [data["item"] for data, _ in tasks], [own for _, own in tasks]
    if name == "numbers":
        return Data(records=items, labels=[own[0]["number"] for own in values])
    if name == "multi-label":
        return Data(texts=items, labels=[own[0]["choices"] for own in values])
    return Data(
        texts=items, labels=values, questions=[data["question"] for data, _ in tasks] if name == "answers" else None
    )


def scrambled(name, count):
    """Texts made of that kind's words in random order."""
    usual, draw = data_of(name, 0, count), random.Random(0)
    words = " ".join(usual.texts).split()
    return Data(texts=[" ".join(draw.choices(words, k=8)) for _ in range(count)], questions=usual.questions, kind=name)
