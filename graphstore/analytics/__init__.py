"""Questions about programs, each answered as a Polars frame. `api.Analytics` has them as methods."""
