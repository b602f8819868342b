"""Our head on its encoder as one ONNX file, with the code that runs it where labelsift is not installed."""
