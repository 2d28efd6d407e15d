"""The `mixture` command. Each verb is a module with `configure` and `run`."""
