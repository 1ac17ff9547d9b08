"""From what people bring (files, folders, logs, bytecode, other dialects) to verified tables."""
