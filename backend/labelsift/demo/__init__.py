"""A local Label Studio with sample data."""
