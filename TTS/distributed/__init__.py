"""Starting the processes of a run, and letting them talk to each other."""
