"""The `lesionweb` command, and what its subcommands share."""
