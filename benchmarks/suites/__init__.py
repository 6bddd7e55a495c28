"""Which methods run on which instances. The built-in suites are the TOML files here."""
