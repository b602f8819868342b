"""How release 0.1.0 names what it stores. These are written out again here so that they cannot follow the product."""

import hashlib

from safetensors.numpy import load_file

DIGIT_LOOK = "Look(width=8, height=8, grey=True)"


def content_key(content):
    return hashlib.sha256(content).hexdigest()[:32]


def digest(*inputs):
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


def is_audit(salt, key, share):
    return int.from_bytes(hashlib.sha256(f"{salt} member {key}".encode()).digest()[:6]) / 2**48 < share


def cache_name(identity):
    return f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.db"


def fingerprint(path):
    files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
    stamps = [(str(file.relative_to(path)), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return repr([str(path), *stamps])


def text_encoder(folder):
    return f"encoder 1 {fingerprint(folder)} 0"


def word_encoder(folder):
    return f"word encoder 1 {fingerprint(folder)}"


def text_model(folder):
    return f"classifier 1 {fingerprint(folder)} () Look(width=0, height=0, grey=False)"


def digit_model(folder, tuned=None):
    """`folder` holds the factory and its weights, and `tuned` the fine-tuned ones."""
    weights = load_file(folder / "weights.safetensors")
    network = hashlib.sha256((folder / "model.py").read_bytes() + b"build")
    for layer in sorted({name.split(".")[0] for name in weights}, key=int):
        network.update(weights[f"{layer}.weight"].tobytes() + weights[f"{layer}.bias"].tobytes())
    tuning = f" {fingerprint(tuned / 'model.safetensors')}" if tuned else ""
    return f"classifier 1 {network.hexdigest()}{tuning} () {DIGIT_LOOK}"


def trained_from(settings, identity, labels_by_key, complete):
    """A head is trained again when this changes."""
    return digest(sorted(settings.items()), identity, sorted(labels_by_key.items()), complete)
