"""Files that grow with a dataset: made whole before any of them is sent, by a job if they are large."""
