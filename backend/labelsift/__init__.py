"""labelsift: the most useful Label Studio tasks first, and an honest measure of the gain."""
