"""The parts of the ask-and-tell loop, which `Learner` puts together."""
