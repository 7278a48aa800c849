"""Files and frames to relations. What could be read in two ways is an error that names the option to settle it."""
