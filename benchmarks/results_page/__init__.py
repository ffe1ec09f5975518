"""The tables, verdicts and charts of docs/results.md."""
