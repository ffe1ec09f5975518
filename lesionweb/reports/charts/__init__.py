"""The figures that need the site: charts with links, and photos with outlines."""
