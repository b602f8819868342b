"""Writing systems in which a name can begin or end without a space."""

import re

# Thai and Lao, Tibetan, Burmese, Khmer, kana and Han; and Hangul, where particles are joined to names.
UNSPACED = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
    r"\U00020000-\U0003ffff]"
)
