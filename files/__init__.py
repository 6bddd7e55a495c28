"""Reading and writing users' files: devices, instances and schedules."""
