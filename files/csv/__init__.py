"""Device files as CSV, in the forms that people and spreadsheets save them."""
