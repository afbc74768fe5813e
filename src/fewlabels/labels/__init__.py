"""What a label is: the targets, and reading people's answers and machines' guesses for each."""
