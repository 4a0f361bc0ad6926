"""Usage: lightgbm_learns.py [DEVICE]"""

import sys

import lightgbm
import numpy

line = numpy.linspace(0, 1, 1000)
device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
model = lightgbm.train({"device_type": device, "verbose": -1}, lightgbm.Dataset(line[:, None], 2 * line))
assert abs(model.predict([[0.5]])[0] - 1) < 0.05
