"""`labelsift.Data`. It is the connectors' class, and the package's lazy imports reach only its own modules."""

from labelsift_connectors.files import Data

__all__ = ["Data"]
