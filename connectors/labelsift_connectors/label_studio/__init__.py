"""Label Studio's API and wire formats. Its JSON goes no further than this package."""
