"""The default model of each target, and the training of users' own."""
