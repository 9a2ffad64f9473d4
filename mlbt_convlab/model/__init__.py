"""The torch modules, their inputs and vocabularies, bundles, and the torch and ONNX runtimes."""
