"""Rules by column: as they are found, measured, ranked and printed."""
