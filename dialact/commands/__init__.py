"""The commands of the command line, one a module. None imports anything heavy until it runs."""
