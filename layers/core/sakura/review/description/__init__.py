"""The summary and the import graph in a pull request's description."""
