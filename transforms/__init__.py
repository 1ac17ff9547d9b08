"""The passes: one in each file, in folders by family. A file whose name starts with `_` holds what a family shares."""
