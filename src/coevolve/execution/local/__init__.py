"""The coordinator's ends of the processes that run candidates on this machine."""
