"""One reader for each format. Each hands over a `Table` of the rows that it found."""
