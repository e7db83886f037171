from .reading import as_corpus as as_corpus
from .reading import read as read
from .reading import read_like as read_like
from .reading import read_table as read_table
