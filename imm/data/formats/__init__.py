"""MATLAB's, R's and JSON files. Each reader's library is imported only for such a file."""
