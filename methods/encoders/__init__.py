"""Text encoders: pretrained transformers that turn texts into vectors."""
