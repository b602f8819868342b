"""The ML backend protocol, the admin API and the schedules. Nothing here imports torch."""
