"""What is worked out once and stored: a run's table of scores, and a mask's measurements."""
