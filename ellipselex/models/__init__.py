"""Pretrained and trained models. `loading.loaded` builds each once, and `evidence` keeps what they find in an image."""
