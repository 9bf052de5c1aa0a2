"""Run a graph: in this process, on all cores of this machine, or on the runner that the user names."""
