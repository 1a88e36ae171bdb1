"""The Model Context Protocol server. The SDK takes long to import, so import this package only when it is used."""
