"""Self-contained HTML pages that print on A4. They run no script and fetch nothing."""
