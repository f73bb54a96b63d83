"""What a calibration is, and applying it. `ground.calibration` fits one."""
