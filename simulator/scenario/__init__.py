"""What a scenario can say, how its file is read, and the kinds of translator that it names."""
