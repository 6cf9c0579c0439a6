"""The schedule, losses, optimisers, loop, ranks and reporting."""
