"""Tables, migrations and caches."""
