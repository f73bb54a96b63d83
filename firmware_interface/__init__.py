"""Bytes to values: sensors, NMEA and MAVLink. Only the ports and missions' links do I/O."""
