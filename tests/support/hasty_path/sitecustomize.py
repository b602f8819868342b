"""Python imports this into a test's server and worker. They wait for no lull, which on a busy machine seldom comes."""

import gc

from labelsift_connectors.label_studio import traffic

traffic.PATIENCE = 0
gc.set_threshold(200_000)
