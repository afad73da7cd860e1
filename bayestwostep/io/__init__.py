"""Files and frames in, and files out: formats, layout rules, sheets, recipes and models."""
