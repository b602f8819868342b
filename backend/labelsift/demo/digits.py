"""The demo's pictures: the handwritten digits that scikit-learn ships (Alpaydin and Kaynak, 1998), and some junk."""

import base64
import io

import numpy as np
from PIL import Image

from labelsift.core import Array

_CHOICES = "".join(f'<Choice value="{digit}" hotkey="{digit}"/>' for digit in range(10))
LABEL_CONFIG = f"""<View>
  <Image name="image" value="$image" width="192px" maxWidth="192px" smoothing="false"/>
  <Choices name="digit" toName="image" choice="single" showInline="true">{_CHOICES}</Choices>
</View>"""
JUNK_EACH = 25


def sample_images() -> list[tuple[str, str | None]]:
    """`data:` URIs in a fixed random order, each with its label; junk has none."""
    from sklearn.datasets import load_digits

    digits, random = load_digits(), np.random.default_rng(0)
    images: list[tuple[str, str | None]] = [
        (_uri(255 - image * 255 / 16), str(label)) for image, label in zip(digits.images, digits.target, strict=True)
    ]
    images += images[:JUNK_EACH]
    images += [(_uri(np.full((8, 8), shade)), None) for shade in random.integers(0, 256, JUNK_EACH)]
    images += [(_uri(random.integers(0, 256, (24, 24))), None) for _ in range(JUNK_EACH)]
    images += [(f"data:image/png;base64,{base64.b64encode(random.bytes(30)).decode()}", None) for _ in range(5)]
    return [images[n] for n in random.permutation(len(images))]


def _uri(pixels: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).resize((24, 24), Image.Resampling.BICUBIC).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
