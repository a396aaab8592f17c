from tests.export.conftest import experiment

__all__ = ["experiment"]
