"""Where tasks come from: Label Studio and files."""
