from remote_support import checkouts, server  # noqa: F401
