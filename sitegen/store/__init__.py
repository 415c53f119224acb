"""The store: one SQLite file of everything that was observed. It is user data: migrate it, never drop it."""

from sitegen.store.store import Store, open_store

__all__ = ["Store", "open_store"]
