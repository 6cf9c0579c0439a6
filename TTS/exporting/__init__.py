"""What a trained voice is written out as: safetensors, ONNX, a Piper voice, or mels to train on."""
