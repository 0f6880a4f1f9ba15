"""From bytes to cells: formats, dialects, headers and footers."""
