"""The statistics, as pure functions over plain numbers. The task is the unit, unless the block is asked for."""
