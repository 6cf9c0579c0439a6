"""The machine and the process: devices, memory, threads and signals."""
