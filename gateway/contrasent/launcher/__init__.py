"""Starting the servers: one by one, or the whole stack as child processes of `up`."""
