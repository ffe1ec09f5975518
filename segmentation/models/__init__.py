"""A user's own model as a method: an ONNX file, which runs in a guarded process, or a plain function."""
