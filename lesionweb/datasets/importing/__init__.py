"""Turn the files that people bring into cases, references and attributes."""
