"""`python -m labelsift`."""

from labelsift.cli.main import main

main()
