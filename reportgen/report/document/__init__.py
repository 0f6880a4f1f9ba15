"""The HTML and the PDF, from the templates."""
