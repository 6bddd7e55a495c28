"""From a sweep's stored runs to tables, figures and a page."""
