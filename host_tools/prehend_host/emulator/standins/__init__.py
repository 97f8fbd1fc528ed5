"""Stand-ins for the Pi's libraries. `emulate` puts this folder on the firmware's path."""
