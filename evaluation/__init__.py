"""How far to trust it: metrics, diagnostics, partition summaries and experiments."""
