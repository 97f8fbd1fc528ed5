"""`calibrate`: fits a board's two sites and their thresholds to a labelled recording."""

from prehend_host.calibration.calibrate import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
