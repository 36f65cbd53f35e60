"""What the panes stand on: the chosen case, work in the background, and the terminal's limits."""
