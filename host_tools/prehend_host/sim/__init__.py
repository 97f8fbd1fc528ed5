"""The simulated world: a limb, objects, a wearer and faults."""
