"""All that depends on the kind of target. `task.py` is the seam, and `choice.py` lists them."""
