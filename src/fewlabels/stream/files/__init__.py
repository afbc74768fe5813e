"""The stream learner and pruning, on files and pipes."""
