"""The default classifier, and the training of any classifier."""
