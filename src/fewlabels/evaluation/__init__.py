"""From a learner's state to the figures that describe it."""
