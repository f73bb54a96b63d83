"""The default model: its layers, how they learn, and the int8 file that flies."""
