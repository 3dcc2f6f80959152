"""The Linux side of a network of rounds: TLS between the nodes, threads for their batches."""
