"""Every setting's default, range and help, and reading them from options and config files."""
