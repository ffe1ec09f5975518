"""Start a run, and outline and score its cases as a job."""
