"""One module for each protocol. Each turns its requests into an `Order` for the `Studio`."""
