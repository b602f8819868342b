"""Work on files and arrays, with no Label Studio: `rank`, `simulate` and exported models."""
