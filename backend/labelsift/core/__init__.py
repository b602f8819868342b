"""What every layer shares: errors, type names, settings and logs."""
