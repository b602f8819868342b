"""What an input is: how it is decoded, keyed, encoded, checked and previewed."""
