"""The stages of a cycle, and the function that runs them."""
