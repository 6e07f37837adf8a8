"""Catalogs to and from files. `options` is light to import; the rest is for a command's body."""
