"""What runs in the launcher and in warm workers. Trials are forks of these, so imports must stay light."""
