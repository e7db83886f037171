from .folders import input_files as input_files
from .folders import is_result as is_result
from .inspection import inspect as inspect
from .reading import as_corpus as as_corpus
from .reading import read as read
from .reading import read_like as read_like
from .reading import read_table as read_table
