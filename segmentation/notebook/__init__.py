"""A whole study from Python, with no database: the same scores, tables, charts and verdicts as the site gives."""
