"""Whether the network works, as one node sees it. docs/status.md describes the result."""
