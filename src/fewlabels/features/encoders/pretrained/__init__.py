"""Finding, running and caching the pretrained models that read texts and pictures."""
