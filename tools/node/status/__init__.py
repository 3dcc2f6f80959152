"""Whether the network works, as one node sees it. docs/guides/status.md describes the result."""
