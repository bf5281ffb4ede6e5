"""Times shoal beside its peers and beside a plain copy. Run `python -m bench --help`."""
