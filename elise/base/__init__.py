"""The SQLite example base: schema, writing and reading."""
