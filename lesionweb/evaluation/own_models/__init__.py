"""Upload an ONNX model, see it under each declaration, and add it as a method."""
