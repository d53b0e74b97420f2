"""The arrays of labels, probabilities and suggested codes that models take and return.

A label is yes, no or unknown. A response to which no code applies is all no, and an unread response is all unknown.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

YES = 1
NO = 0
UNKNOWN = -1

Labels = NDArray[np.int8]
"""YES, NO or UNKNOWN for each response and code. The shape is (responses, codes)."""
Probabilities = NDArray[np.floating[Any]]
"""The probability of each code for each response. The shape is (responses, codes)."""
CodeSets = NDArray[np.bool_]
"""Whether each code is suggested for each response. The shape is (responses, codes)."""
