"""What a run or an experiment leaves: its folder, its totals and its summary in the terminal."""
