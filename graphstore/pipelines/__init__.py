"""Finding passes by name, and reading and running pipelines of them."""
