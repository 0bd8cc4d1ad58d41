__version__ = "0.1.14"
